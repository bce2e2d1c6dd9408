"""R's `set.seed` and `sample` (R ≥ 3.6), so that folds and random columns equal those of R."""

from functools import lru_cache

import numpy as np

from workbench.data.arrays import Array, Floats, Ints
from workbench.progress import report_progress

type Generator = np.random.MT19937

DEFAULT_SEED = 42
MAX_SEED = 2**31 - 1  # the largest R integer
_UNIFORM_SCALE = 2.0**-32
_MIN_UNIFORM = 0.5 / (2**32 - 1)
_BATCH_SIZE = 8192
_SWAPS_PER_PROGRESS_REPORT = 65536
_WORD_BITS = 16  # R uses the upper 16 bits of each 32-bit output
_MT_STATE_SIZE = 624
# `set.seed` fills the Mersenne Twister state from a linear congruential generator (LCG).
_LCG_MULTIPLIER = 69069
_LCG_MODULUS = 2**32
_LCG_DISCARD_COUNT = 51  # 50 scrambling steps, and one value that the state index overwrites


def create_generator(seed: int) -> Generator:
    state, value = [], seed % _LCG_MODULUS
    for _ in range(_LCG_DISCARD_COUNT + _MT_STATE_SIZE):
        value = (_LCG_MULTIPLIER * value + 1) % _LCG_MODULUS
        state.append(value)
    generator = np.random.MT19937(0)
    key = np.array(state[_LCG_DISCARD_COUNT:], np.uint32)
    generator.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _MT_STATE_SIZE}}
    return generator


def draw_uniforms(generator: Generator, count: int) -> Floats:
    """Return `count` values of R's `unif_rand`, which is never 0."""
    return np.asarray(np.maximum(generator.random_raw(count) * _UNIFORM_SCALE, _MIN_UNIFORM))


def _draw_bits(generator: Generator, bit_count: int, count: int) -> Ints:
    """Return `count` integers of `bit_count` bits, as R's `rbits`."""
    word_count = bit_count // _WORD_BITS + 1
    words = (generator.random_raw(count * word_count) >> np.uint64(_WORD_BITS)).astype(np.int64)
    values = words[::word_count]
    for word_index in range(1, word_count):
        values = (values << _WORD_BITS) | words[word_index::word_count]
    return values & ((1 << bit_count) - 1)


def draw_indices(generator: Generator, item_count: int, count: int) -> Ints:
    """Return R's `sample.int(item_count, count, replace = TRUE)`, zero-based."""
    indices = np.empty(0, np.int64)
    while len(indices) < count:
        candidates = _draw_bits(generator, (item_count - 1).bit_length(), count - len(indices))
        indices = np.concatenate([indices, candidates[candidates < item_count]])
    return indices


def _sort_descending(values: list[float]) -> list[int]:
    """Return the order of R's `revsort`, a heapsort. Its order of ties determines the draws."""
    heap = list(range(len(values)))

    def restore_heap(root: int, end: int) -> None:
        while (child := 2 * root + 1) < end:
            if child + 1 < end and values[heap[child]] > values[heap[child + 1]]:
                child += 1
            if values[heap[root]] <= values[heap[child]]:
                return
            heap[root], heap[child], root = heap[child], heap[root], child

    for root in reversed(range(len(heap) // 2)):
        restore_heap(root, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        restore_heap(0, end)
    return heap


def draw_weighted_indices(generator: Generator, weights: Floats, count: int) -> Ints:
    """Like `draw_indices` with `prob = weights`, for at most 200 weights."""
    probabilities = weights / weights.cumsum()[-1]
    order = np.array(_sort_descending(probabilities.tolist()))
    bounds = probabilities[order].cumsum()[:-1]
    return order[np.searchsorted(bounds, draw_uniforms(generator, count))]


def _draw_swap_indices(generator: Generator, item_count: int, count: int) -> Ints:
    """Return R's `count` rejection-sampled integers below item_count, item_count − 1, …"""
    draws, drawn_count = np.zeros(count, np.int64), 0
    while drawn_count < count:
        report_progress()
        bound = item_count - drawn_count
        bit_count = (bound - 1).bit_length()
        # Limit the batch so that `bit_count` stays valid even if every candidate is accepted.
        candidate_count = min(_BATCH_SIZE, bound - (1 << bit_count >> 1), count - drawn_count)
        candidates = _draw_bits(generator, bit_count, candidate_count)
        # The upper bound decreases with each acceptance, so iterate to a fixed point. Each
        # iteration makes a longer prefix of `is_accepted` final, so the loop terminates.
        is_accepted = candidates < bound
        while not np.array_equal(
            is_accepted,
            next_accepted := candidates < bound - (np.cumsum(is_accepted) - is_accepted),
        ):
            is_accepted = next_accepted
        accepted_values = candidates[is_accepted]
        draws[drawn_count : drawn_count + len(accepted_values)] = accepted_values
        drawn_count += len(accepted_values)
    return draws


def sample_items(generator: Generator, items: Array, count: int) -> Array:
    """Return R's `sample(items, count)` for an integer array."""
    result = items.copy()
    buffer, draws = result.data, _draw_swap_indices(generator, len(items), count)
    last_index = len(items)
    for start in range(0, count, _SWAPS_PER_PROGRESS_REPORT):
        report_progress()
        for draw in draws[start : start + _SWAPS_PER_PROGRESS_REPORT].tolist():
            last_index -= 1
            buffer[draw], buffer[last_index] = buffer[last_index], buffer[draw]
    return result[::-1][:count].copy()


def permute_items(items: Array, seed: int) -> Array:
    """Return R's `set.seed(seed); sample(items)` for an integer array."""
    return sample_items(create_generator(seed), items, len(items))


@lru_cache(2)
def assign_folds(unit_count: int, fold_count: int, seed: int) -> Ints:
    """Return R's `sample(rep(1:fold_count, length.out = unit_count))`, zero-based."""
    return permute_items(
        (np.arange(unit_count) % fold_count).astype(np.min_scalar_type(fold_count)), seed
    )
