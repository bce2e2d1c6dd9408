"""R's `runif`, `rnorm` and `rbinom`. Each consumes the outputs of the generator that R does.

As in R, a row with a missing parameter is missing, and a degenerate distribution takes no draw.
"""

import math
from functools import lru_cache
lazy from statistics import NormalDist

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.r_random import Generator, draw_uniforms
from workbench.progress import report_progress

_INVERSION_SCALE = 2**27  # rnorm joins two uniforms into one probability with more bits
_MIN_BTPE_MEAN = 30  # below this mean, rbinom inverts the distribution function
_MAX_INVERSION_COUNT = 110
_MAX_EXPLICIT_DISTANCE = 20  # from the mode; within it, BTPE computes the exact density ratio
_ROWS_PER_PROGRESS_REPORT = 16384


def draw_uniform(generator: Generator, minimum: Floats, maximum: Floats) -> Floats:
    values = np.where(minimum == maximum, minimum, np.nan)
    rows = minimum < maximum
    values[rows] = minimum[rows] + (maximum - minimum)[rows] * draw_uniforms(
        generator, int(rows.sum())
    )
    return values


def draw_normal(generator: Generator, mean: Floats, sd: Floats) -> Floats:
    values = np.where(sd >= 0, mean, np.nan)
    rows = np.isfinite(mean) & (sd > 0)
    high, low = draw_uniforms(generator, 2 * int(rows.sum())).reshape(-1, 2).T
    probabilities = (np.floor(_INVERSION_SCALE * high) + low) / _INVERSION_SCALE
    # `inv_cdf` is Wichura's AS 241, as R's qnorm is. scipy's ndtri differs in the last bits.
    quantiles = np.fromiter(map(NormalDist().inv_cdf, probabilities.data), float, len(high))
    values[rows] += sd[rows] * quantiles
    return values


def _invert_binomial(uniforms: Floats, size: Floats, probability: Floats) -> Floats:
    counts, rows = np.zeros(len(size)), np.arange(len(size))
    odds, masses = probability / (1 - probability), (1 - probability) ** size
    for count in range(1, _MAX_INVERSION_COUNT + 2):
        is_above = uniforms >= masses
        rows, uniforms, masses = rows[is_above], (uniforms - masses)[is_above], masses[is_above]
        masses *= odds[rows] * (size[rows] + 1) / count - odds[rows]
        counts[rows] = count
    return counts


def _compute_stirling_correction(value: float) -> float:
    square = value * value
    return (13860 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / value / 166320


class _BtpeSampler:
    """Kachitvichyanukul and Schmeiser's (1988) rejection sampler, for `probability` ≤ 0.5.

    The envelope is a triangle, two parallelograms and two exponential tails.
    """

    def __init__(self, size: int, probability: float) -> None:
        self._size, self._probability = size, probability
        complement = 1 - probability
        self._variance = size * probability * complement
        self._peak = size * probability + probability
        self._mode = int(self._peak)
        self._centre = self._mode + 0.5
        self._radius = int(2.195 * math.sqrt(self._variance) - 4.6 * complement) + 0.5
        self._left, self._right = self._centre - self._radius, self._centre + self._radius
        self._height = 0.134 + 20.5 / (15.3 + self._mode)
        slope = (self._peak - self._left) / (self._peak - self._left * probability)
        self._left_rate = slope * (1 + 0.5 * slope)
        slope = (self._right - self._peak) / (self._right * complement)
        self._right_rate = slope * (1 + 0.5 * slope)
        self._body_area = self._radius * (1 + self._height + self._height)
        self._left_area = self._body_area + self._height / self._left_rate  # cumulative
        self._total_area = self._left_area + self._height / self._right_rate

    def draw_count(self, generator: Generator) -> int:
        while True:
            area, ordinate = draw_uniforms(generator, 2).tolist()
            area *= self._total_area
            if area <= self._radius:
                return int(self._centre - self._radius * ordinate + area)
            if area <= self._body_area:
                position = self._left + (area - self._radius) / self._height
                ordinate = ordinate * self._height + 1 - abs(self._centre - position) / self._radius
                if not 0 < ordinate <= 1:
                    continue
            elif area > self._left_area:
                position = self._right - math.log(ordinate) / self._right_rate
                ordinate *= (area - self._left_area) * self._right_rate
            else:
                position = self._left + math.log(ordinate) / self._left_rate
                ordinate *= (area - self._body_area) * self._left_rate
            if 0 <= (count := int(position)) <= self._size and self._is_accepted(count, ordinate):
                return count

    def _is_accepted(self, count: int, ordinate: float) -> bool:
        """Whether `ordinate` is at most the mass at `count` relative to that at the mode."""
        size, mode, variance = self._size, self._mode, self._variance
        odds, distance = self._probability / (1 - self._probability), abs(count - mode)
        if distance <= _MAX_EXPLICIT_DISTANCE or distance >= variance / 2 - 1:
            indices = range(min(count, mode) + 1, max(count, mode) + 1)
            ratio = math.prod(odds * (size + 1) / index - odds for index in indices)
            return ordinate <= ratio if count >= mode else ordinate * ratio <= 1
        bound = distance / variance * ((distance * (distance / 3 + 0.625) + 1 / 6) / variance + 0.5)
        normal_log_ratio, log_ordinate = -distance * distance / (2 * variance), math.log(ordinate)
        if abs(log_ordinate - normal_log_ratio) > bound:
            return log_ordinate < normal_log_ratio
        arguments = mode + 1, count + 1, size + 1 - mode, size + 1 - count
        return log_ordinate <= (
            self._centre * math.log(arguments[0] / arguments[1])
            + (size - mode + 0.5) * math.log(arguments[2] / arguments[3])
            + (count - mode) * math.log(arguments[3] * odds / arguments[1])
            + sum(map(_compute_stirling_correction, arguments))
        )


def draw_binomial(generator: Generator, size: Floats, probability: Floats) -> Floats:
    values = size * probability  # exact where it is missing or degenerate
    rows = (size > 0) & (probability > 0) & (probability < 1)
    size, is_reflected = size[rows], probability[rows] > 0.5
    probability = np.minimum(probability[rows], 1 - probability[rows])
    uses_btpe = size * probability >= _MIN_BTPE_MEAN
    counts, uniforms = np.zeros(len(size)), np.zeros(len(size))
    get_sampler, start = lru_cache(_BtpeSampler), 0
    for index, row in enumerate(np.flatnonzero(uses_btpe).tolist()):
        if not index % _ROWS_PER_PROGRESS_REPORT:
            report_progress()
        if start < row:
            uniforms[start:row] = draw_uniforms(generator, row - start)
        counts[row] = get_sampler(int(size[row]), float(probability[row])).draw_count(generator)
        start = row + 1
    uniforms[start:] = draw_uniforms(generator, len(size) - start)
    counts[~uses_btpe] = _invert_binomial(
        uniforms[~uses_btpe], size[~uses_btpe], probability[~uses_btpe]
    )
    values[rows] = np.where(is_reflected, size - counts, counts)
    return values
