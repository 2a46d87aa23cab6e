"""The parts of the site that need more than Python: the PDF (TeX) and the checker in the page (npm)."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from booktools import ROOT

_HERE = Path(__file__).parent
_CHECKER = _HERE / "checker"
_TEX_PACKAGES = " ".join((_HERE / "tex-packages.txt").read_text(encoding="utf-8").split())
TOOLS = {
    "tex": (["xelatex", "latexmk"], f"The PDF needs TeX Live. On Debian: apt-get install {_TEX_PACKAGES}"),
    "npm": (["npm", "node"], "The checker in the page needs Node.js 18 or later, with npm."),
}
_PYODIDE = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip"]
_LIBRARIES = ["sympy", "mpmath", "markdown_it", "mdit_py_plugins", "mdurl", "pylatexenc"]
_UNUSED_FOLDERS = {"__pycache__", "tests", "benchmarks", "data", "fitting"}
_UNUSED_IN_NUMPY = re.compile(r"/$|/(tests|include|f2py)/|\.(pyi|a|pxd)$")
_SCIPY = "from scipy import special\nfrom scipy.special import __getattr__\n"
_SPOILT_PAGE = re.compile(
    r"Overfull \\hbox \((?:\d\d+|[6-9])\.\d+pt.*|Missing character.*|LaTeX Warning: .* undefined.*"
)


def missing(tools: Iterable[str]) -> list[str]:
    return [
        f"{' and '.join(absent)} not found. {advice} (`make book` needs only Python.)"
        for programs, advice in map(TOOLS.__getitem__, tools)
        if (absent := [program for program in programs if not shutil.which(program)])
    ]


def typeset(build: Path) -> list[str]:
    """Run TeX, and report anything that runs into the margin, has no glyph or refers to nothing."""
    folder = build / "latex"
    command = [
        "latexmk",
        "-norc",
        "-xelatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-g",
        "mlebook.tex",
    ]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if run.returncode:
        return [*run.stdout.splitlines()[-40:], f"TeX failed; see {folder / 'mlebook.log'}"]
    print(f"Wrote {folder / 'mlebook.pdf'}")
    faults = _SPOILT_PAGE.findall((folder / "mlebook.log").read_text(encoding="utf-8", errors="replace"))
    return [f"mlebook.tex: {fault}" for fault in dict.fromkeys(faults)]


def assemble(build: Path) -> None:
    site = build / "site"
    shutil.rmtree(site, ignore_errors=True)
    shutil.copytree(build / "html", site)
    shutil.copy(build / "latex" / "mlebook.pdf", site)
    add_checker(site)
    print(f"Wrote {site}. See it with `make serve`.")


def add_checker(site: Path) -> None:
    """Add Pyodide, NumPy, and the very copies of SymPy and of this package that proved the book."""
    subprocess.run([shutil.which("npm") or "npm", "ci", "--silent"], cwd=ROOT, check=True)
    checker = site / "checker"
    (checker / "pyodide").mkdir(parents=True)
    for name in _PYODIDE:
        shutil.copy(ROOT / "node_modules" / "pyodide" / name, checker / "pyodide")
    shutil.copy(_CHECKER / "site.js", site / "_static")
    _archive(checker / "libraries.zip", _LIBRARIES)
    _archive(checker / "mlebook.zip", ["mlebook"], _CHECKER / "in_browser.py", _CHECKER / "typed_code.py")
    _archive_numpy(checker)
    archives = ["libraries.zip", "mlebook.zip", "numpy.zip", "pyodide/python_stdlib.zip"]
    subprocess.run(["node", _CHECKER / "compile.mjs", checker.resolve(), *archives], check=True)
    listing = {
        file.relative_to(checker).as_posix(): {
            "size": file.stat().st_size,
            "digest": sha256(file.read_bytes()).hexdigest()[:16],
        }
        for file in sorted(checker.rglob("*.*"))
    }
    (checker / "files.json").write_text(json.dumps(listing, indent=1), encoding="utf-8")
    shutil.copy(_CHECKER / "worker.js", checker)


def _archive_numpy(checker: Path) -> None:
    """NumPy's wheel for this Pyodide, without its tests, and the stand-in for SciPy."""
    pyodide = json.loads((checker / "pyodide" / "pyodide-lock.json").read_text(encoding="utf-8"))["info"]
    with TemporaryDirectory() as folder, ZipFile(checker / "numpy.zip", "w", ZIP_DEFLATED) as archive:
        command = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--quiet",
            "--disable-pip-version-check",
            "--no-deps",
        ]
        command += [
            "--python-version",
            pyodide["python"],
            "--platform",
            f"pyemscripten_{pyodide['abi_version']}_wasm32",
        ]
        subprocess.run([*command, "--dest", folder, "-r", _CHECKER / "requirements.txt"], check=True)
        with ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            for name in wheel.namelist():
                if not _UNUSED_IN_NUMPY.search(name):
                    archive.writestr(name, wheel.read(name))
        archive.writestr("scipy/__init__.py", _SCIPY)
        archive.write(_CHECKER / "special.py", "scipy/special.py")


def _archive(path: Path, packages: list[str], *modules: Path) -> None:
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for module in modules:
            archive.write(module, module.name)
        for package in packages:
            spec = find_spec(package)
            if not spec or not spec.origin:
                raise ModuleNotFoundError(package)
            folder = Path(spec.origin).parent
            for file in sorted(folder.rglob("*")):
                name = file.relative_to(folder.parent)
                if file.is_file() and not _UNUSED_FOLDERS.intersection(name.parts):
                    archive.write(file, name)
