"""The status bar, with a progress bar and Cancel button, and the banners above the panes."""

import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QWidget

from workbench.gui.jobs import BACKGROUND_QUEUES, JobScheduler
from workbench.gui.widgets import (
    ElidedLabel,
    Handler,
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
)

_PROGRESS_DELAY_SECONDS = 0.2  # a job shows its progress only after this delay
_POLL_INTERVAL_MS = 50
_MESSAGE_TIMEOUT_MS = 8000
_MAX_STAGE_LENGTH = 60
_PROGRESS_BAR_MAXIMUM = 100


class StatusBar(QStatusBar):
    def __init__(self, jobs: JobScheduler) -> None:
        super().__init__()
        self._jobs = jobs
        self.setSizeGripEnabled(False)
        self.message_label, self.save_status_label = (
            ElidedLabel("muted"),
            create_label(style="muted"),
        )
        self._stage_label, self._progress_bar = create_label(style="muted"), QProgressBar()
        self._progress_bar.setFixedWidth(150)
        self._progress_bar.setTextVisible(False)
        self._progress_bar.setAccessibleName("Progress")
        self.cancel_button = create_button(
            "Cancel", jobs.cancel_foreground_jobs, "link", "Cancel (Esc)"
        )
        self.progress_widget = create_container(
            create_row_layout(
                self._stage_label, self._progress_bar, self.cancel_button, margins=(0, 0, 8, 0)
            )
        )
        self.addWidget(
            create_container(
                create_row_layout(
                    self.save_status_label,
                    self.message_label,
                    None,
                    margins=(10, 2, 0, 2),
                    spacing=18,
                )
            ),
            1,
        )
        self.addPermanentWidget(self.progress_widget)
        self.progress_widget.hide()
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._show_progress)
        self._message_timer = QTimer(self, singleShot=True, interval=_MESSAGE_TIMEOUT_MS)
        self._message_timer.timeout.connect(self.message_label.clear)
        jobs.activity_changed.connect(
            lambda: self._poll_timer.isActive() or self._poll_timer.start()
        )

    def show_message(self, text: str) -> None:
        self.message_label.setText(text)
        self._message_timer.start()

    def _show_progress(self) -> None:
        current_time = time.monotonic()
        job = next(
            (
                job
                for job in self._jobs.active_jobs
                if job.queue_name not in BACKGROUND_QUEUES
                and current_time - job.start_time > _PROGRESS_DELAY_SECONDS
            ),
            None,
        )
        self.progress_widget.setVisible(job is not None)
        if job is not None:
            fraction = job.progress.fraction
            self._stage_label.setText(f"{job.progress.stage[:_MAX_STAGE_LENGTH] or 'Working'}…")
            self._progress_bar.setRange(0, 0 if fraction is None else _PROGRESS_BAR_MAXIMUM)
            self._progress_bar.setValue(int(_PROGRESS_BAR_MAXIMUM * (fraction or 0)))
        elif not self._jobs.active_jobs:
            self._poll_timer.stop()


class Banners(QWidget):
    """Messages about files. A new banner replaces those whose key starts with its key."""

    def __init__(self) -> None:
        super().__init__()
        self.frames_by_key: dict[str, QFrame] = {}
        self._layout = create_column_layout(margins=(10, 6, 10, 6), spacing=4)
        self.setLayout(self._layout)
        self.hide()

    def show_banner(
        self,
        key: str,
        text: str,
        tone: str = "problem",
        buttons: Sequence[tuple[str, Handler]] = (),
        on_dismiss: Handler | None = None,
    ) -> None:
        """`on_dismiss` replaces the default action of the close button, which removes `key`."""
        self.remove_banners(key)
        banner = self.frames_by_key[key] = QFrame()
        banner.setProperty("tone", tone)
        close_button = create_button(
            "×", on_dismiss or partial(self.remove_banners, key), "icon", "Dismiss"
        )
        layout = create_row_layout(
            create_label(text, wrap=True),
            *(create_button(caption, handler) for caption, handler in buttons),
            close_button,
            margins=(12, 5, 6, 5),
        )
        layout.setStretch(0, 1)
        layout.setAlignment(close_button, Qt.AlignmentFlag.AlignVCenter)
        banner.setLayout(layout)
        self._layout.addWidget(banner)
        banner.show()
        self.show()

    def remove_banners(self, prefix: str) -> None:
        for key in [key for key in self.frames_by_key if key.startswith(prefix)]:
            banner = self.frames_by_key.pop(key)
            banner.hide()
            banner.deleteLater()
        self.setVisible(bool(self.frames_by_key))
