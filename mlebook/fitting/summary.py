"""A fit's table of coefficients, as text, HTML and Markdown."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np


@dataclass(frozen=True, repr=False)
class Summary:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]

    def __repr__(self) -> str:
        table = [self.header, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table]
        return "\n".join([self.title, "", *lines, "", *self.notes])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self._repr_html_(), "text/markdown": self._repr_markdown_()}

    def _repr_html_(self) -> str:
        # No colours: the table takes those of the page, light or dark.
        def row(cells: list[str], tag: str) -> str:
            style = "padding:.2em .6em;white-space:nowrap;text-align:"
            sides = ["left"] + ["right"] * (len(cells) - 1)
            pairs = zip(cells, sides, strict=True)
            return (
                "<tr>"
                + "".join(f'<{tag} style="{style}{side}">{escape(c)}</{tag}>' for c, side in pairs)
                + "</tr>"
            )

        return (
            '<div class="mlebook-summary tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{escape(self.title)}</strong></p>"
            '<div style="overflow-x:auto;margin-bottom:.6em" tabindex="0">'
            '<table style="margin:0;font-variant-numeric:tabular-nums">'
            f"<thead>{row(self.header, 'th')}</thead>"
            f"<tbody>{''.join(row(cells, 'td') for cells in self.rows)}</tbody></table></div>"
            f"<p>{'<br>'.join(map(escape, self.notes))}</p></div>"
        )

    def _repr_markdown_(self) -> str:
        def plain(text: str) -> str:
            return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))

        header, *rows = (f"| {' | '.join(map(plain, cells))} |" for cells in [self.header, *self.rows])
        rule = "|:--" + "|--:" * (len(self.header) - 1) + "|"
        return "\n".join([f"**{plain(self.title)}**", "", header, rule, *rows, "", *map(plain, self.notes)])


def _cell(heading: str, value: float) -> str:
    if math.isnan(value):
        return ""
    if heading == "p":
        return f"{value:.4f}" if value >= 1e-4 else "<0.0001"
    return f"{value:.2f}" if heading in "tz" and abs(value) < 1e6 else f"{value:#.4g}".rstrip(".")


def summarise(
    fit: Any,
    level: float,
    title: str,
    names: list[str],
    notes: list[str],
    tests: bool,
    intervals: bool = True,
) -> Summary:
    columns = {"coef": fit.coef, "std err": fit.stderr}
    if tests:
        ratio = np.where(np.isnan(fit.pvalues), np.nan, fit.coef / fit.stderr)
        columns |= {"z" if fit._df == math.inf else "t": ratio, "p": fit.pvalues}
    if intervals:
        low, high = fit.interval(level).reshape(-1, 2).T
        columns |= {f"{50 * (1 - level):g}%": low, f"{50 * (1 + level):g}%": high}
    rows = [
        [name, *(_cell(heading, values.flat[i]) for heading, values in columns.items())]
        for i, name in enumerate(names)
    ]
    errors = {
        "sandwich": "Sandwich standard errors, which do not rely on the model's variance.",
        "clustered": f"Sandwich standard errors, for {fit._clusters:,} clusters.",
        "dispersion": f"Standard errors allow for an estimated dispersion of {fit._dispersion:.4g}.",
    }
    if fit.errors in errors:
        notes = [*notes, errors[fit.errors]]
    return Summary(title, ["", *columns], rows, notes)


def _coding_notes(fit: Any) -> Iterator[str]:
    if fit.coef.ndim == 2:
        yield f"Each class is compared with class {fit.classes[0]}."
    elif fit.classes is not None:
        yield f"The positive class is {fit.classes[1]}; the other is {fit.classes[0]}."
    for name, factor in fit._data.table.factors.items():
        if factor.first:
            yield f"Each level of {name} is compared with {factor.levels[0]}."
    if fit.weighting == "counts":
        yield f"The weights are counts: {fit._data.size:,} rows stand for {fit.nobs:,.10g} observations."
    elif fit.weighting == "trials":
        yield f"The weights are numbers of trials, in {fit._data.size:,} groups."
    elif fit.weighting:
        use = "they are scaled to average 1" if fit.sigma is None else "this is weighted least squares"
        yield f"The weights are relative, not counts, so their units do not matter: {use}."


def _quality_note(fit: Any) -> str:
    if fit.sigma == 0:
        return "The fit is exact: the variance is 0, so the likelihood is unbounded and tests do not apply."
    if fit.sigma is not None:
        spread = f"residual standard deviation {fit.sigma:.4g}"
    else:
        spread = f"deviance {fit.deviance:.2f}"
        if fit.weighting == "trials":
            spread += f" on {fit.df_resid:,.6g} degrees of freedom"
    return f"Log-likelihood {fit.loglik:.2f}, {spread}, AIC {fit.aic:.2f}, BIC {fit.bic:.2f}."


def summarise_regression(fit: Any, level: float) -> Summary:
    names, notes, exact = fit.names, [*_coding_notes(fit), _quality_note(fit)], fit.sigma == 0
    if fit.coef.ndim == 2:
        names = [f"{k}: {name}" for k in fit.classes[1:] for name in names]
    if fit.penalty:
        meaning = "are those of the approximate posterior" if fit.errors == "model" else "ignore its bias"
        notes.append(
            f"Ridge penalty {fit.penalty:g}: errors and intervals {meaning}, "
            f"with {fit.df_model:.2f} effective coefficients."
        )
    title = f"{fit.family.capitalize()} regression on {fit.nobs:,.10g} observations"
    return summarise(fit, level, title, names, notes, not (fit.penalty or exact), not exact)
