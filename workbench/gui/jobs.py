"""Runs jobs off the GUI thread. Each named queue runs one job at a time.

A new job cancels the queue's previous job, whose result, error and progress are discarded. Jobs in
WRITE_QUEUES are never replaced. All public methods and callbacks run on the GUI thread.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from workbench.errors import JobCancelledError, UserError
from workbench.progress import ProgressState, track_progress

WRITE_QUEUES = ("write", "autosave")
# These queues show no progress and ignore Cancel.
BACKGROUND_QUEUES = ("autosave", "load", "map", "cleanup", "check project", "check sources")


@dataclass(eq=False)
class Job:
    queue_name: str
    on_success: Callable[[Any], object]
    on_error: Callable[[UserError], object]
    on_cancel: Callable[[], object] | None = None  # for WRITE_QUEUES only
    progress: ProgressState = field(default_factory=ProgressState)
    start_time: float = field(default_factory=time.monotonic)


class JobScheduler(QObject):
    activity_changed = Signal()
    job_cancelled = Signal(str)  # the queue name of the job that the user cancelled
    user_error_raised = Signal(object)  # a UserError from a job without an on_error callback
    unexpected_error_raised = Signal(object)
    _job_finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._executors: dict[str, ThreadPoolExecutor] = {}
        self.active_jobs: list[Job] = []
        self._is_closed = False
        self._job_finished.connect(self._dispatch_result, Qt.ConnectionType.QueuedConnection)

    def submit_job[T](
        self,
        queue_name: str,
        task: Callable[[], T],
        on_success: Callable[[T], object],
        on_error: Callable[[UserError], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        if self._is_closed:
            return
        if queue_name not in WRITE_QUEUES:
            self.cancel_queue(queue_name)
        job = Job(queue_name, on_success, on_error or self.user_error_raised.emit, on_cancel)
        self.active_jobs.append(job)
        if queue_name not in self._executors:
            self._executors[queue_name] = ThreadPoolExecutor(1, queue_name)
        self._executors[queue_name].submit(self._run_job, job, task)
        self.activity_changed.emit()

    def cancel_queue(self, queue_name: str) -> None:
        """Cancel the jobs in `queue_name` without calling their callbacks or emitting a signal."""
        for job in [job for job in self.active_jobs if job.queue_name == queue_name]:
            job.progress.is_cancelled = True
            self.active_jobs.remove(job)

    def cancel_foreground_jobs(self) -> None:
        """Cancel all jobs outside BACKGROUND_QUEUES.

        A write job that has passed its last cancellation check still calls `on_success`.
        """
        for job in [job for job in self.active_jobs if job.queue_name not in BACKGROUND_QUEUES]:
            job.progress.is_cancelled = True
            if job.queue_name not in WRITE_QUEUES:
                self.active_jobs.remove(job)
                self.job_cancelled.emit(job.queue_name)
        self.activity_changed.emit()

    def is_busy(self, *queue_names: str) -> bool:
        """Return whether any of `queue_names` (by default, any queue) has an unfinished job."""
        return any(not queue_names or job.queue_name in queue_names for job in self.active_jobs)

    def stop_workers(self) -> None:
        """Cancel all jobs outside WRITE_QUEUES and wait for the worker threads to exit."""
        self._is_closed = True
        for queue_name in set(self._executors) - set(WRITE_QUEUES):
            self.cancel_queue(queue_name)
        for executor in self._executors.values():
            executor.shutdown()
        self.active_jobs.clear()

    def _run_job(self, job: Job, task: Callable[[], Any]) -> None:
        outcome: tuple[Any, BaseException | None]
        try:
            with track_progress(job.progress):
                outcome = task(), None
        except MemoryError:
            outcome = None, UserError("There is not enough free memory for this operation.")
        except BaseException as error:  # a panic in a Rust extension is a BaseException
            outcome = None, error
        self._job_finished.emit((job, *outcome))

    def _dispatch_result(self, message: tuple[Job, Any, BaseException | None]) -> None:
        job, result, error = message
        if job not in self.active_jobs:
            return
        self.active_jobs.remove(job)
        if error is None:
            job.on_success(result)
        elif isinstance(error, JobCancelledError):
            self.job_cancelled.emit(job.queue_name)
            if job.on_cancel:
                job.on_cancel()
        elif isinstance(error, UserError):
            job.on_error(error)
        else:
            self.unexpected_error_raised.emit(error)
            job.on_error(
                UserError(
                    "The operation failed with an unexpected error. The project is unchanged."
                )
            )
        self.activity_changed.emit()
