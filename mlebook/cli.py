"""The `mlebook` command: arguments in, text out. Each command imports only what it uses."""

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence

import mlebook

PASSED, FAILED, UNUSABLE = 0, 1, 2
_LONG_FILE = 50  # steps


class UsageError(Exception):
    pass


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    from mlebook.book.shelf import UnknownIdError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = options.run(options)
        sys.stdout.flush()
        return status
    except (mlebook.DocumentError, mlebook.NotationError, UnknownIdError, UsageError) as error:
        print(f"mlebook: {error}", file=sys.stderr)
        return UNUSABLE
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, perhaps `head`, has gone
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mlebook", description="Prove the steps of lecture notes and of the book."
    )
    parser.add_argument("--version", action="version", version=f"mlebook {mlebook.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    check = commands.add_parser(
        "check",
        help="check every displayed step of your notes",
        epilog="Exits with 0 if every step is proved, 1 if not, and 2 if a file cannot be used.",
    )
    check.add_argument(
        "files", nargs="+", metavar="FILE", help="a .md, .tex, .txt or .ipynb file, or a folder"
    )
    given_help = "a file of declarations and definitions, or the id of a result; may be repeated"
    check.add_argument("--given", action="append", default=[], metavar="FILE|ID", help=given_help)
    output = check.add_mutually_exclusive_group()
    output.add_argument(
        "--json", action="store_true", help="print a JSON list; the counts go to standard error"
    )
    output.add_argument("--suggest", action="store_true", help="print the provisos, as a file for --given")
    fail_help = "exit with 1 for any step that is not proved (the default), or only for a refuted one"
    check.add_argument("--fail-on", choices=["unproved", "refuted"], default="unproved", help=fail_help)
    check.add_argument("-q", "--quiet", action="store_true", help="print only the steps that are not proved")
    check.set_defaults(run=_check)

    listing = commands.add_parser("list", help="list the book's results")
    choice = listing.add_mutually_exclusive_group()
    choice.add_argument("--exercises", action="store_true", help="list the exercises instead")
    choice.add_argument("--json", action="store_true", help="print the index of results as JSON")
    listing.set_defaults(run=_list)

    show = commands.add_parser("show", help="prove and print a result, or print an exercise")
    show.add_argument("id", metavar="ID")
    show.set_defaults(run=_show)

    cite = commands.add_parser("cite", help="cite a result or a step")
    cite.add_argument("id", metavar="ID", help="such as logistic-gradient, or RESULT:STEP")
    cite.add_argument("--format", default="bibtex", choices=["bibtex", "plain", "latex", "link"])
    cite.set_defaults(run=_cite)

    verify = commands.add_parser("verify", help="prove results again on this machine")
    verify.add_argument("ids", nargs="*", metavar="ID", help="results or steps; by default, every result")
    verify.add_argument(
        "--fingerprint", help="the fingerprint in a citation, to compare with that of the one ID"
    )
    verify.set_defaults(run=_verify)
    return parser


def _check(options: argparse.Namespace) -> int:
    report = mlebook.check_files(options.files, options.given, _progress)
    if options.json:
        shown = report.of_kind("refuted", "undecided", "error") if options.quiet else report.findings
        print(json.dumps([finding.as_dict() for finding in shown], indent=2))
        print(report.summary(), file=sys.stderr)
    elif options.suggest:
        print(report.suggestion(), end="")
        print(report.summary(), file=sys.stderr)
        return PASSED
    else:
        print(report.text(options.quiet))
    has_failed = (
        report.of_kind("refuted") or report.empty if options.fail_on == "refuted" else not report.passed
    )
    return FAILED if has_failed else PASSED


def _progress(file: str, done: int, total: int) -> None:
    line = f"{file}: {done} of {total} steps"
    if sys.stderr.isatty():
        print(f"\r{line}" if done < total else f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
    elif total >= _LONG_FILE and done % max(total // 10, _LONG_FILE // 2) == 0:
        print(line, file=sys.stderr, flush=True)


def _list(options: argparse.Namespace) -> int:
    if options.json:
        from mlebook.book.citations import index

        print(json.dumps(index(), indent=2))
        return PASSED
    items = mlebook.exercises() if options.exercises else mlebook.derivations()
    width = max((len(item.id) for item in items), default=0)
    for item in items:
        print(
            f"{item.id:{width}}  {item.title}"
            + (f" ({item.kind}, {item.level})" if options.exercises else "")
        )
    return PASSED


def _show(options: argparse.Namespace) -> int:
    from mlebook.book import exercises, library, shelf

    known = shelf.ids(library.FOLDER) + shelf.ids(exercises.FOLDER)
    if options.id.partition(":")[0] not in known:
        raise shelf.UnknownIdError("result or exercise", options.id, known)
    if options.id in shelf.ids(exercises.FOLDER):
        print(exercises.exercise(options.id))
        return PASSED
    result, _ = library.look_up(options.id)
    print(result)
    return PASSED if result.verdict == "proved" else FAILED


def _cite(options: argparse.Namespace) -> int:
    print(mlebook.cite(options.id, options.format))
    return PASSED


def _verify(options: argparse.Namespace) -> int:
    from mlebook.book import library, register

    if options.fingerprint is not None and len(options.ids) != 1:
        raise UsageError("--fingerprint needs exactly one ID")
    wanted = [(id, *library.look_up(id)) for id in options.ids or [each.id for each in library.derivations()]]
    proved = 0
    for id, result, label in wanted:
        steps = [step for step in result.steps if label in ("", step.label)]
        failed = [step for step in steps if step.verdict != "proved"]
        counts = f"{len(steps) - len(failed)} of {len(steps)} steps proved"
        print(f"{id}: {counts} (version {result.version}, fingerprint {result.fingerprint})", flush=True)
        for step in failed:
            print(f"    {result.id}:{step.label}: {step.verdict}: {step.message}")
        proved += not failed
    print(f"{proved} of {len(wanted)} proved.")
    if options.fingerprint is not None:
        cited, result = options.fingerprint.strip().lower(), wanted[0][1]
        if cited != result.fingerprint:
            record = register.read().get(result.id)
            published = record["fingerprints"] if record else []
            origin = (
                f"version {published.index(cited) + 1}" if cited in published else "no version known here"
            )
            print(f"The fingerprint {cited} does not match: it is that of {origin}.")
            return FAILED
        print("The fingerprint matches.")
    return PASSED if proved == len(wanted) else FAILED
