"""Maximum likelihood from likelihood to Newton's method, with every step proved."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name loads its module on first use, so fitting never pays for SymPy, nor checking for NumPy.
_HOMES = {
    "check": "book.checked",
    "dataset": "book.datasets",
    "source": "book.listing",
    "Verdict": "proof",
    "NotationError": "notation",
    "derivation": "book.library",
    "derivations": "book.library",
    "check_files": "book.notes",
    "check_text": "book.notes",
    "DocumentError": "documents",
    "exercise": "book.exercises",
    "exercises": "book.exercises",
    "cite": "book.citations",
    "model": "modelling",
    "Model": "modelling",
    "fit": "fitting",
    "Fit": "fitting",
    "lr_test": "fitting",
    "objective": "fitting",
    "newton": "fitting",
    "gradient_ascent": "fitting",
    "FitError": "fitting",
    "SeparationError": "fitting",
    "CollinearityError": "fitting",
    "ConvergenceError": "fitting",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mlebook' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"mlebook.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
