"""Climb from one start or several, on a sample first if the data are large, and judge the ends."""

import math
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from mlebook.fitting.general.climb import climb
from mlebook.fitting.general.diagnosis import Diagnosis, diagnose, in_user_terms
from mlebook.fitting.general.ends import End, is_too_fine, negligible, unit_of
from mlebook.fitting.general.guesses import Guesses
from mlebook.fitting.general.surface import Surface, is_credible, rounding

AGREEING, MOST_STARTS = 3, 24
CARRIED = 3  # how many of a sample's ends are climbed again on more rows


class Found(NamedTuple):
    maxima: list[End]  # the highest first
    starts: int
    set_aside: Diagnosis | None  # a higher place that is no maximum


def _is_enough(ends: list[End], given: bool) -> bool:
    """Whether to stop adding starts, when the caller has not said how many."""
    first = ends[0]
    if first.root is not None and (given or (first.plain and len(ends) == 1)):
        return True
    best = max(ends, key=lambda end: end.value)
    hits = sum(_are_level(end, best) for end in ends)
    if best.root is None:
        return len(ends) >= MOST_STARTS or hits >= MOST_STARTS // 2
    rivals = any(end.root is not None and not _are_level(end, best) for end in ends)
    return len(ends) >= MOST_STARTS or (not rivals and hits >= AGREEING + len(ends) - hits)


def _are_level(one: End, other: End) -> bool:
    slack = negligible(unit_of(one.history[0].value, one.value), one.value)
    if one.root is not None:  # a maximum's height is known far better than a boundary's
        slack /= 1000
    return (one.root is None) == (other.root is None) and abs(one.value - other.value) <= slack < math.inf


def _explore(surface: Surface, given: list[Array], starts: int | None) -> list[End]:
    """One end for each start. Climbs that came to the same maximum share their End."""
    blank, ends = np.full(len(surface.bounded), np.nan), list[End]()

    def wants_more() -> bool:
        return len(ends) < starts if starts else not _is_enough(ends, bool(given))

    for start in given:
        whole = Guesses(surface).complete(start) if np.isnan(start).any() else start
        ends.append(climb(surface, whole, ends))
    if given and not wants_more():
        return ends
    guesses = Guesses(surface)
    ends.append(climb(surface, centre := guesses.complete(blank), ends))
    if ends[-1].root is not None:
        hills = islice(guesses.other_hills(ends[-1].z), max(0, (starts or MOST_STARTS) - len(ends)))
        ends.extend(climb(surface, start, ends) for start in hills)
    scattered = guesses.scattered(centre, ends)
    while wants_more():
        ends.append(climb(surface, next(scattered), ends))
    return ends


def _distinct(ends: list[End]) -> list[End]:
    return sorted({id(end): end for end in ends}.values(), key=lambda end: -end.value)


def _contenders(surface: Surface, ends: list[End], given: bool) -> tuple[list[End], Diagnosis | None]:
    """The ends that decide the outcome, the highest first, and the spike among the others if there is one.

    Many mixtures are unbounded at spikes that a stray start can find. Those do not count if most climbs
    reach a maximum, unless the caller's own start led to one.
    """
    maxima = [end for end in ends if end.root is not None]
    top = max(maxima, key=lambda end: end.value, default=None)
    floor = top.value + 1e-6 * unit_of(top.history[0].value, top.value) if top else -math.inf
    chosen, kind, spike = None, None, None
    for end in ends:  # of two that are about as high, the earlier start is the more natural
        if end.root is not None or not end.value > floor:
            continue
        if not end.value - rounding(surface, end.z) > floor:
            continue
        diagnosis, own = diagnose(surface, end), given and end is ends[0]
        if diagnosis.kind == "flat" and kind == "boundary":  # far along a rise that levels off, all is flat
            continue
        if diagnosis.kind in ("unbounded", "stuck") and not own:
            if not (is_too_fine(end.history[-1]) or is_credible(surface, end.z)):
                continue
            if 2 * len(maxima) >= len(ends):
                spike = spike or diagnosis
                continue
        chosen, kind = end, diagnosis.kind
        floor = end.value + negligible(unit_of(end.history[0].value, end.value), end.value)
    if chosen is None and not maxima:
        chosen = next((end for end in ends if end.value > -math.inf), ends[0])
    return ([chosen] if chosen else []) + _distinct(maxima), spike


def _descend(
    surface: Surface, given: list[Array], starts: int | None
) -> tuple[list[End], int, Diagnosis | None]:
    rows, least = surface.rows, max(2000, 50 * len(surface.bounded))
    if not rows.model.additive or rows.size < 4 * least:
        ends = _explore(surface, given, starts)
        contenders, spike = _contenders(surface, ends, bool(given))
        return contenders, len(ends), spike
    sample = replace(surface, rows=rows.sample(max(least, rows.size // 16)))
    rough, count, spike = _descend(sample, given, starts)
    ends = []
    for end in [end for k, end in enumerate(rough) if not (k and _are_level(end, rough[k - 1]))][:CARRIED]:
        # A sample may lack a maximum that the whole has, so such a climb begins again.
        found = end.root is not None
        ends.append(climb(surface, end.z if found else end.history[0].theta, ends, trusted=found))
    if all(end.value == -math.inf for end in ends):  # a row outside the sample rules those points out
        ends = _explore(surface, given, starts or AGREEING)
    contenders, other = _contenders(surface, ends, bool(given))
    return contenders, count, spike or other


def search(surface: Surface, given: list[Array], starts: int | None) -> Found:
    """The maxima, or a FitError if the highest place that was found is not one."""
    (best, *others), count, spike = _descend(surface, given, starts)
    maxima = [end for end in (best, *others) if end.root is not None]
    if best.root is not None:
        return Found(maxima, count, spike)
    also = "" if given else " If you expect a maximum, pass a start near it."
    if maxima:
        place = surface.chart.describe(maxima[0].z)
        also = f" There is a lower, local maximum at {place}. To get it, pass that as the start."
    raise diagnose(surface, best).error(in_user_terms(surface, best.history), also)
