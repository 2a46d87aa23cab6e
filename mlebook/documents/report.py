"""What checking some documents reports."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from mlebook.documents.findings import OTHER_KINDS, STEP_KINDS, Finding, printable
from mlebook.documents.maths import Place
from mlebook.documents.suggestions import gathered

_LISTED_PLACES = 8
_LONG_REPORT = 12  # findings; past this, the counts at the end are out of sight


@dataclass(frozen=True, repr=False)
class Report:
    findings: tuple[Finding, ...]
    unchecked: tuple[Place, ...] = ()  # inline relations that were neither steps nor part of the setting
    empty: tuple[str, ...] = ()  # the files that held no step

    @property
    def passed(self) -> bool:
        """Whether every file held a step, and every step was proved."""
        verdicts = {finding.verdict for finding in self.findings}
        return not self.empty and verdicts - {"definition"} == {"proved"}

    def __bool__(self) -> bool:
        return self.passed

    def summary(self) -> str:
        lines = [
            f"{file}: found nothing to check: there is no displayed equation or inequality."
            for file in self.empty
        ]
        if self.unchecked:
            places = list(dict.fromkeys(map(str, self.unchecked)))
            listed = ", ".join(places[:_LISTED_PLACES]) + ", ..." * (len(places) > _LISTED_PLACES)
            lines.append(
                f"Inline relations not checked ({len(self.unchecked)}; display one to check it): {listed}"
            )
        return printable("\n".join([*lines, self.counts()]))

    def counts(self) -> str:
        counts = Counter(finding.kind for finding in self.findings)
        steps = [_count(counts[kind], kind) for kind in STEP_KINDS]
        if holding := sum(bool(finding.provided) for finding in self.findings):
            steps[2] += f" ({holding} of which hold{'s' * (holding == 1)} under provisos)"
        others = ", ".join(_count(counts[kind], kind) for kind in OTHER_KINDS if counts[kind])
        return "; ".join(filter(None, [", ".join(steps), others]))

    def of_kind(self, *kinds: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind in kinds]

    def provisos(self) -> dict[str, list[str]]:
        """For each file, the lines that would turn "holds if" into "proved"."""
        files: dict[str, list[Finding]] = defaultdict(list)
        for finding in self.findings:
            files[finding.file].append(finding)
        return {file: lines for file, findings in files.items() if (lines := gathered(findings))}

    def causes(self) -> dict[str, list[Finding]]:
        """What could not be read, by its cause, the commonest first."""
        found: dict[str, list[Finding]] = defaultdict(list)
        for finding in self.of_kind("error"):
            found[finding.message.partition("\n")[0]].append(finding)
        return dict(sorted(found.items(), key=lambda item: -len(item[1])))

    def suggestion(self) -> str:
        """The provisos, as a file to be given with the notes."""
        return printable("".join(f"- ${line}$\n" for line in gathered(self.findings)))

    def text(self, is_quiet: bool = False) -> str:
        """What matters most comes first. If `is_quiet`, the steps that are proved are left out."""
        others = self.of_kind("undecided", *(() if is_quiet else ("proved", *OTHER_KINDS)))
        parts = {
            "Suspected slips": list(map(str, self.of_kind("refuted"))),
            "Counts": [self.counts()] * (len(self.findings) > _LONG_REPORT),
            "Provisos (--suggest prints them as a file for --given)": [
                f"{file}: {', '.join(f'${line}$' for line in lines)}"
                for file, lines in self.provisos().items()
            ],
            "Not read": [
                str(each) if not at else f"{each.place}: error: {each.claim} (the same cause)"
                for findings in self.causes().values()
                for at, each in enumerate(findings)
            ],
            "Other formulas": list(map(str, others)),
        }
        shown = {title: lines for title, lines in parts.items() if lines}
        sections = ("\n".join([f"{title}:"] * (len(shown) > 1) + lines) for title, lines in shown.items())
        return printable("\n\n".join([*sections, self.summary()]))

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__


def _count(number: int, kind: str) -> str:
    return f"{number} {kind}{'s' * (number != 1 and kind in ('error', 'definition', 'assumption'))}"
