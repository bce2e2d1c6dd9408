"""Caches and the thread pool, with the order of threads forced by events."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import make_project
from workbench import caching
from workbench.caching import LruCache, locked_cached_property
from workbench.data.steps.rows import Filter
from workbench.errors import JobCancelledError, UserError
from workbench.progress import ProgressState, track_progress
from workbench.project.analysis import Analysis
from workbench.stats.parallel import map_blocks

TIMEOUT_SECONDS = 30


class BlockingComputation:
    """Returns its call count, once `release_event` is set."""

    def __init__(self):
        self.call_count = 0
        self.start_event, self.release_event = threading.Event(), threading.Event()

    def compute_value(self):
        self.call_count += 1
        self.start_event.set()
        assert self.release_event.wait(TIMEOUT_SECONDS)
        return self.call_count

    value = locked_cached_property(compute_value)


@pytest.mark.parametrize("use_property", [True, False])
def test_a_second_thread_waits_for_the_first_threads_result(use_property, monkeypatch):
    computation, cache = BlockingComputation(), LruCache(10, 1, 10)
    # Only a thread that is waiting for a lock reports progress.
    monkeypatch.setattr(caching, "report_progress", computation.release_event.set)

    def get_value():
        if use_property:
            return computation.value
        return cache.get_or_compute("key", computation.compute_value)

    with ThreadPoolExecutor(2) as executor:
        first_future = executor.submit(get_value)
        assert computation.start_event.wait(TIMEOUT_SECONDS)
        second_future = executor.submit(get_value)
        assert (first_future.result(), second_future.result(), computation.call_count) == (1, 1, 1)


def test_a_waiting_job_can_be_cancelled():
    computation, state = BlockingComputation(), ProgressState()
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(lambda: computation.value)
        assert computation.start_event.wait(TIMEOUT_SECONDS)
        with track_progress(state), pytest.raises(JobCancelledError):
            state.is_cancelled = True
            _ = computation.value
        computation.release_event.set()
        assert future.result() == 1


@pytest.mark.parametrize(("error_type", "expected_count"), [(UserError, 1), (JobCancelledError, 2)])
def test_a_failure_is_cached_but_a_cancellation_is_not(error_type, expected_count):
    cache, calls = LruCache(10, 1, 10), []

    def raise_error():
        calls.append(None)
        raise error_type("message")

    for _ in range(2):
        with pytest.raises(error_type, match="message"):
            cache.get_or_compute("key", raise_error)
    assert len(calls) == expected_count


def test_the_least_recently_used_entries_are_evicted_by_size():
    cache = LruCache(max_size=10, min_count=1, max_count=10)
    for key in "abac":
        cache.get_or_compute(key, list, size=4)
    assert [key in cache for key in "abc"] == [True, False, True]
    cache.get_or_compute("d", list, size=99)
    assert [key in cache for key in "acd"] == [False, False, True]


def test_undoing_and_redoing_a_step_reuses_both_fits():
    project = make_project("trust ~ age")
    filtered_project = project.with_step(Filter("age > 30"))
    analysis, fits = Analysis(project), []
    for next_project in (project, filtered_project) * 2:
        analysis = analysis.with_project(next_project)
        fits.append(analysis.get_fit())
    assert (fits[0] is fits[2], fits[1] is fits[3], fits[0].n > fits[1].n) == (True, True, True)


def count_rows(row_slice):
    return row_slice.stop - row_slice.start


def test_a_block_can_map_blocks_itself():
    results = []
    thread = threading.Thread(
        target=lambda: results.extend(
            map_blocks(64, 2, lambda _: sum(map_blocks(9, 2, count_rows)))
        ),
        daemon=True,
    )
    thread.start()
    thread.join(TIMEOUT_SECONDS)
    assert results == [9] * 32


def test_blocks_that_wait_for_another_job_do_not_starve_it():
    start_event, finish_event = threading.Event(), threading.Event()

    def wait_for_other_job(_):
        start_event.set()
        return finish_event.wait(TIMEOUT_SECONDS)

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(lambda: all(map_blocks(16, 1, wait_for_other_job)))
        assert start_event.wait(TIMEOUT_SECONDS)
        assert sum(map_blocks(9, 2, count_rows)) == 9
        finish_event.set()
        assert future.result()
