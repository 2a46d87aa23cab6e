"""Imports run one way, and nothing loads a library that it does not need."""

import ast
import subprocess
import sys
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "mlebook"
IN_BROWSER = ["latex", "notation", "proof", "documents"]
LAYERS = [*IN_BROWSER, "book", "modelling", "cli"]  # each may import those before it
ARRAYS = {"numpy", "scipy", "pandas", "matplotlib"}
SYMBOLS = {"sympy", "mpmath"}


def imports(part):
    """Every name that the modules of `part` import, inside functions too."""
    path = PACKAGE.joinpath(*part.split("."))
    for file in path.rglob("*.py") if path.is_dir() else [path.with_suffix(".py")]:
        yield from imported_by(file)


def imported_by(file, root=PACKAGE):
    package = ".".join(file.parent.relative_to(root.parent).parts)
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def ours(*parts):
    return {f"mlebook.{part}" for part in parts}


FORBIDDEN = {
    **{part: ours("fitting", *LAYERS[at + 1 :]) | ARRAYS for at, part in enumerate(IN_BROWSER)},
    "latex": ours("fitting", *LAYERS[1:]) | ARRAYS | SYMBOLS,  # it knows TeX, and no mathematics
    "book": ours("modelling", "cli"),
    "modelling": ours("documents", "cli"),  # its derivation is shown like a result of the book
    "fitting": ours(*LAYERS) | SYMBOLS,
    "proof.numeric": ours("proof.symbolic", "proof.checker") | {"sympy"},  # the evaluator audits the prover
    "proof.symbolic": ours("proof.numeric", "proof.checker"),
}


@pytest.mark.parametrize("part", FORBIDDEN)
def test_imports_run_one_way(part):
    banned = tuple(f"{name}." for name in FORBIDDEN[part] | {"booktools", "tests"})
    found = set(imports(part))
    assert found
    assert {name for name in found if f"{name}.".startswith(banned)} == set()


def cycle_in(folder, root=PACKAGE):
    """Modules under `folder` that import one another in a ring, or nothing."""
    files = {
        ".".join(file.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in folder.rglob("*.py")
    }
    graph = {
        module: {name if name in files else name.rpartition(".")[0] for name in imported_by(file, root)}
        for module, file in files.items()
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


@pytest.mark.parametrize("folder", sorted(file.parent.name for file in PACKAGE.glob("*/__init__.py")))
def test_no_folder_has_an_import_cycle(folder):
    assert cycle_in(PACKAGE / folder) == []


def test_a_cycle_is_found_inside_a_function_and_behind_type_checking(tmp_path):
    root = tmp_path / "ring"
    root.mkdir()
    (root / "__init__.py").write_text("from ring.a import f")
    (root / "a.py").write_text("def f():\n    from . import b")
    (root / "b.py").write_text("if TYPE_CHECKING:\n    from ring import f")
    assert set(cycle_in(root, root)) == {"ring", "ring.a", "ring.b"}


def loaded_by(code):
    """The top-level modules that the code adds to a fresh interpreter, outside the standard library."""
    script = f"import sys; before = set(sys.modules)\n{code}\nprint('\\n', *set(sys.modules) - before)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stdout.splitlines()[-1].split()} - sys.stdlib_module_names


HELP = "from mlebook.cli import main\ntry: main(['--help'])\nexcept SystemExit: pass"


@pytest.mark.parametrize("code", ["import mlebook", HELP], ids=["import", "help"])
def test_starting_loads_no_library(code):
    assert loaded_by(code) == {"mlebook"}


@pytest.mark.parametrize("command", [["list"], ["cite", "logistic-gradient"]], ids=["list", "cite"])
def test_listing_and_citing_do_not_load_sympy(command):
    assert "sympy" not in loaded_by(f"from mlebook.cli import main\nassert not main({command})")


def test_checking_loads_no_array_library():
    loaded = loaded_by("import mlebook; print(mlebook.exercise('softplus-derivative').check('e^z'))")
    assert "sympy" in loaded
    assert not loaded & ARRAYS


def test_fitting_loads_no_algebra():
    loaded = loaded_by("import mlebook; print(mlebook.fit([1, 2, 3, 4], [0, 1, 0, 1]).summary())")
    assert "numpy" in loaded
    assert not loaded & SYMBOLS
