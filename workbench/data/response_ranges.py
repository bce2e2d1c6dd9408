"""Infers the lowest and highest possible answer of each item of a scale.

An item's observed range may be narrower than its response scale because nobody chose an end of
it. An item is therefore given the range of a wider item, unless its own answers contradict that.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats

type ResponseRange = tuple[float, float]

_MIN_EXPECTED_COUNT = 5  # an unobserved answer with this expected count was not on offer
_MIN_RELATIVE_DISTANCE = 0.2  # of the wider item's span: 5 and 7 differ, 95 and 100 do not
_CERTAIN_RELATIVE_DISTANCE = 0.5
_MIN_END_PROPORTION = 0.02  # a rarer extreme is the tail of a wider range
_HIGHEST_USUAL_START = 1  # response scales start at 0 or 1, or are centred on 0


@dataclass(frozen=True)
class _ObservedRange:
    low: float
    high: float
    is_integer: bool
    is_low_final: bool  # whether the counts show that no lower answer was on offer
    is_high_final: bool
    high_proportion: float


def _is_final_answer(values: Floats, answer: float, neighbour: float) -> bool:
    """Extrapolate the counts of `neighbour` and `answer` geometrically to the next answer."""
    count, neighbour_count = (
        np.count_nonzero(values == answer),
        np.count_nonzero(values == neighbour),
    )
    return bool(count * count / max(int(count), int(neighbour_count), 1) >= _MIN_EXPECTED_COUNT)


def _observe_range(values: Floats, labelled_codes: list[float]) -> _ObservedRange:
    low, high = float(values.min()), float(values.max())
    # A labelled code far from the answers, such as 97 for "Other", is not an end of the scale.
    margin = max(high - low, len(labelled_codes))
    codes = [code for code in labelled_codes if low - margin <= code <= high + margin]
    low, high = min([low, *codes]), max([high, *codes])
    return _ObservedRange(
        low,
        high,
        np.array_equal(values, np.rint(values)),
        (len(codes) > 1 and low in codes) or _is_final_answer(values, low, low + 1),
        (len(codes) > 1 and high in codes) or _is_final_answer(values, high, high - 1),
        float(np.mean(values == high)),
    )


def _has_own_high(item: _ObservedRange, wider: _ObservedRange) -> bool:
    distance, span = wider.high - item.high, wider.high - wider.low
    if not distance or item.low == item.high:
        return False
    is_shifted = item.is_integer and item.high - item.low == span and item.low <= 0
    if item.is_high_final or is_shifted:
        return True
    if item.is_integer and distance == 1:
        return False
    is_common = item.high_proportion >= _MIN_END_PROPORTION
    return distance >= span * (_MIN_RELATIVE_DISTANCE if is_common else _CERTAIN_RELATIVE_DISTANCE)


def infer_response_ranges(
    answers: Mapping[str, Floats], labelled_codes: Mapping[str, list[float]]
) -> dict[str, ResponseRange]:
    """`answers` are each item's non-missing values, and `labelled_codes` its labelled answers."""
    items = {name: _observe_range(values, labelled_codes[name]) for name, values in answers.items()}
    groups: list[list[str]] = []  # items with the same highest answer, the widest first
    for name in sorted(items, key=lambda name: (-items[name].high, items[name].low)):
        if not groups or _has_own_high(items[name], items[groups[-1][0]]):
            groups.append([])
        groups[-1].append(name)
    has_usual_start = min(item.low for item in items.values()) <= _HIGHEST_USUAL_START
    ranges = {}
    for group in groups:
        low, high = min(items[name].low for name in group), items[group[0]].high
        if has_usual_start and low <= high / 2 and all(items[name].is_integer for name in group):
            low = min(low, _HIGHEST_USUAL_START)
        for name in group:
            has_own_low = items[name].is_low_final and items[name].low <= _HIGHEST_USUAL_START
            ranges[name] = (items[name].low if has_own_low else low, high)
    return {name: ranges[name] for name in answers}
