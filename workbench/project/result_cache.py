"""Recent datasets and the results computed from them, so that an undo recomputes neither."""

import threading
from collections.abc import Callable, Hashable

from workbench.caching import LruCache
from workbench.data.dataset import Dataset
from workbench.project.pipeline import PipelineResult, run_pipeline
from workbench.project.project import Project

_MAX_CACHED_ROWS = 12_000_000  # limit on the sum, over results, of their datasets' rows
_MIN_RESULT_COUNT, _MAX_RESULT_COUNT = 4, 120
_MAX_PIPELINE_COUNT = 4
_MAX_PIPELINE_CELLS = 50_000_000  # limit on the cells of the final datasets, beyond the newest


class ResultCache:
    """Any thread may call it."""

    def __init__(self) -> None:
        self._results = LruCache(_MAX_CACHED_ROWS, _MIN_RESULT_COUNT, _MAX_RESULT_COUNT)
        self._pipeline_results: list[PipelineResult] = []  # the newest first
        self._pipeline_lock = threading.Lock()

    def contains_key(self, data: Dataset, key: Hashable) -> bool:
        return (data, key) in self._results

    def get_or_compute[T](self, data: Dataset, key: Hashable, compute: Callable[[], T]) -> T:
        return self._results.get_or_compute((data, key), compute, len(data))

    def run_pipeline(
        self, project: Project, previous_result: PipelineResult | None = None
    ) -> PipelineResult:
        """Apply the steps of `project`, reusing `previous_result` and the recent results."""
        result = run_pipeline(project, previous_result, *self._pipeline_results)
        with self._pipeline_lock:
            retained_results, cell_count = [result], 0
            for older_result in self._pipeline_results:
                if older_result.data is result.data:
                    continue
                cell_count += len(older_result.data) * len(older_result.data.columns)
                if cell_count <= _MAX_PIPELINE_CELLS:
                    retained_results.append(older_result)
            self._pipeline_results = retained_results[:_MAX_PIPELINE_COUNT]
            datasets = {retained_result.data for retained_result in self._pipeline_results}
        self._results.discard_entries(lambda key: key[0] not in datasets)
        return result
