"""Time launch, click-to-paint latency, event loop stalls and maps in a real window.

Without a display, the window uses the offscreen platform.
"""

import statistics
import subprocess
import sys
import time
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider

from dataset_shapes import DATASET_SHAPES
from simulated_data import FORMULA_RHS, simulate_numeric_source, simulate_polygon_source
from workbench.data.steps.compute import Compute
from workbench.data.steps.rows import Filter
from workbench.export.data_files import save_data
from workbench.export.registry import save_document
from workbench.gui import launch
from workbench.gui.controllers import save_controller
from workbench.gui.window import open_window
from workbench.language.formula import parse_formula
from workbench.project.pipeline import run_pipeline
from workbench.project.project import Project
from workbench.project.recovery import SessionInfo
from workbench.project.view_id import ViewId
from workbench.report.composition import build_report
from workbench.report.registry import VIEWS

WINDOW_SIZE = (1440, 900)
LAUNCH_REPEAT_COUNT = 7
STARTUP_DELAY_MS = 100
TIMER_INTERVAL_MS = 2
SLIDER_STEP_COUNT = 15
LAUNCH_SCRIPT = """
import os, sys
from PySide6.QtWidgets import QApplication, QMainWindow
def paint_and_exit(application):
    application.processEvents()
    application.topLevelWidgets()[0].repaint()
    os._exit(0)
if sys.argv[1] == "empty":
    application, window = QApplication([]), QMainWindow()
    window.show()
    paint_and_exit(application)
QApplication.exec = paint_and_exit
from workbench.cli import main
main([])
"""


def measure_launch_seconds(window_type):
    def time_launch():
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-c", LAUNCH_SCRIPT, window_type], check=True, capture_output=True
        )
        return time.perf_counter() - start

    return statistics.median(time_launch() for _ in range(LAUNCH_REPEAT_COUNT))


def list_views(state):
    return [view_id for view_id in VIEWS if view_id not in state.unavailable_views]


class WindowBenchmark:
    def __init__(self):
        self.window = open_window()
        self.window.resize(*WINDOW_SIZE)
        QTest.qWait(STARTUP_DELAY_MS)
        self.time_action(lambda: None)
        self.workspace, self.state = self.window.workspace, self.window.workspace.state

    def time_action(self, action, queue_names=()):
        """Run `action` and wait for the jobs in `queue_names` (default: all) and the repaint.

        Return the elapsed seconds and the longest stall: the maximum interval, in seconds,
        between timeouts of a timer that fires every TIMER_INTERVAL_MS.
        """
        loop, timestamps = QEventLoop(), [time.perf_counter()]
        timer = QTimer(interval=TIMER_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: timestamps.append(time.perf_counter()))
        timer.start()
        self.window.jobs.activity_changed.connect(loop.quit)
        action()
        while self.window.jobs.is_busy(*queue_names):
            loop.exec()
        for _ in range(3):  # layout, then paint
            QApplication.processEvents()
        timestamps.append(time.perf_counter())
        timer.stop()
        self.window.jobs.activity_changed.disconnect(loop.quit)
        return timestamps[-1] - timestamps[0], max(
            later - earlier for earlier, later in pairwise(timestamps)
        )

    def time_project_start(self, source):
        project = Project(source)
        return self.time_action(
            lambda: self.workspace.save_controller.start_session(
                project, run_pipeline(project), SessionInfo("simulated")
            )
        )

    def time_formula_change(self, formula_text):
        return self.time_action(
            lambda: self.state.update_model(formula=parse_formula(formula_text))
        )


def measure_click_latency(benchmark):
    benchmark.time_project_start(simulate_numeric_source(3600, 12, 3))
    benchmark.time_formula_change("y ~ x1 * g")
    variable_list, click_seconds = benchmark.workspace.builder.variables.list_view, []
    for row in range(2, 13):
        variable_list.setCurrentIndex(variable_list.model().index(row, 0))
        click_seconds.append(
            benchmark.time_action(
                lambda: QTest.mouseClick(
                    benchmark.workspace.builder.predictor_button, Qt.MouseButton.LeftButton
                )
            )[0]
        )
        benchmark.time_action(benchmark.state.undo_change)
    print(
        "| Click to painted table and plot, 3,600 rows | "
        f"{1000 * statistics.median(click_seconds):.0f} ms (slowest "
        f"{1000 * max(click_seconds):.0f}) | 50 ms "
        "|"
    )
    view_seconds = {
        view: benchmark.time_action(lambda view=view: benchmark.state.show_view(view))[0]
        for view in list_views(benchmark.workspace.state)
    }
    slowest_view = max(view_seconds, key=view_seconds.get)
    print(
        "| First look at each view, 3,600 rows | "
        f"{1000 * statistics.median(view_seconds.values()):.0f} ms (slowest: {slowest_view}, "
        f"{1000 * view_seconds[slowest_view]:.0f}) | |"
    )


def measure_slider_latency(benchmark):
    benchmark.time_project_start(simulate_numeric_source(1000, 2, 3))
    benchmark.time_formula_change("y ~ x1 + x2")
    benchmark.time_action(lambda: benchmark.state.show_view(ViewId.SIMULATION))
    sliders = benchmark.window.findChildren(QSlider)
    slider = next(slider for slider in sliders if slider.accessibleName() == "Error SD")
    step_seconds = [
        benchmark.time_action(lambda: QTest.keyClick(slider, Qt.Key.Key_Right))[0]
        for _ in range(SLIDER_STEP_COUNT)
    ]
    print(
        "| A slider step, 1,000 samples of 1,000 rows | "
        f"{1000 * statistics.median(step_seconds):.0f} ms (slowest "
        f"{1000 * max(step_seconds):.0f}) | 50 ms |"
    )


def measure_large_case_stalls(benchmark, output_directory, verbose):
    state, workspace = benchmark.state, benchmark.workspace
    grid, timings = workspace.data_pane.grid, {}
    for path in (output_directory / "large.csv", output_directory / "large.rda"):
        state.saved_version = state.version
        timings[f"open {path.suffix}"] = benchmark.time_action(
            lambda path=path: benchmark.window.open_path(path)
        )
    timings["fit"] = benchmark.time_formula_change(f"y ~ {FORMULA_RHS}")
    for view in [*(view for view in list_views(state) if view != ViewId.SUMMARY), ViewId.SUMMARY]:
        timings[view] = benchmark.time_action(lambda view=view: state.show_view(view))
    save_controller.prompt_save_path = lambda *_: output_directory / "large.workbench"

    def make_write_action(operation):
        return lambda: benchmark.window.jobs.submit_job("write", operation, lambda _: None)

    for name, action in {
        "HC3": lambda: state.update_model(covariance_type="HC3"),
        "sort": lambda: grid.horizontalHeader().sectionClicked.emit(0),
        "select all": grid.selectAll,
        "clear selection": lambda: state.select_rows(()),
        "scroll": grid.scrollToBottom,
        "codebook": lambda: workspace.data_pane.tabs.setCurrentIndex(1),
        "compute": lambda: state.update_project(
            lambda project: project.with_step(Compute("z", "x1 * x2"))
        ),
        "filter": lambda: state.update_project(
            lambda project: project.with_step(Filter("x4 > -1"))
        ),
        "undo": state.undo_change,
        "autosave": workspace.save_controller.recovery.run_autosave,
        "save": workspace.save_controller.save_current_project,
        "report": make_write_action(
            lambda: save_document(
                build_report(state.create_analysis()), output_directory / "report.docx"
            )
        ),
        "report editor": state.show_document,
        "compose report": lambda: workspace.report_editor.session.start_from_default(),
        "filter with report": lambda: state.update_project(
            lambda project: project.with_step(Filter("x5 > -3"))
        ),
        "leave report": lambda: state.show_view(ViewId.SUMMARY),
        "save data": make_write_action(
            lambda: save_data(state.data, output_directory / "data.parquet")
        ),
        "logit": lambda: state.update_project(
            lambda project: project.with_model(
                replace(
                    project.model,
                    family="logit",
                    covariance_type="classical",
                    formula=parse_formula(f"I(y > 0.5) ~ {FORMULA_RHS}"),
                )
            )
        ),
    }.items():
        timings[name] = benchmark.time_action(action)
    timings[ViewId.CLASSIFICATION] = benchmark.time_action(
        lambda: state.show_view(ViewId.CLASSIFICATION)
    )
    longest_stall_name = max(timings, key=lambda name: timings[name][1])
    print(
        f"| Longest stall in {len(timings)} jobs on the large case | "
        f"{1000 * timings[longest_stall_name][1]:.0f} ms ({longest_stall_name}) | 100 ms |"
    )
    for name, (seconds, stall_seconds) in timings.items() if verbose else ():
        print(f"    {name}: {seconds:.2f} s, stall {1000 * stall_seconds:.0f} ms")


def measure_stalls_by_shape(benchmark, verbose):
    for shape, (simulate_source, formulas) in list(DATASET_SHAPES.items())[3:]:
        timings = {"open": benchmark.time_project_start(simulate_source())}
        for text in formulas:
            timings["fit"] = benchmark.time_formula_change(text)
            if text != formulas[-1]:
                benchmark.time_action(benchmark.workspace.results.model_tabs.duplicate_model)
        for view in list_views(benchmark.workspace.state):
            timings[view] = benchmark.time_action(lambda view=view: benchmark.state.show_view(view))
        timings["codebook"] = benchmark.time_action(
            lambda: benchmark.workspace.data_pane.tabs.setCurrentIndex(1)
        )
        timings["values"] = benchmark.time_action(
            lambda: benchmark.workspace.data_pane.tabs.setCurrentIndex(0)
        )
        longest_stall_name = max(timings, key=lambda name: timings[name][1])
        print(
            f"| Longest stall: {shape} | "
            f"{1000 * timings[longest_stall_name][1]:.0f} ms ({longest_stall_name}) | |"
        )
        if verbose:
            print(
                "   ",
                {
                    str(name): round(1000 * stall_seconds)
                    for name, (_, stall_seconds) in timings.items()
                },
            )


def measure_frame_times(benchmark):
    benchmark.workspace.data_pane.tabs.setCurrentIndex(0)
    benchmark.time_project_start(simulate_numeric_source(6500, 3000))
    scroll_bar = benchmark.workspace.data_pane.grid.horizontalScrollBar()
    frame_seconds = [
        benchmark.time_action(
            lambda frame_index=frame_index: scroll_bar.setValue(
                scroll_bar.maximum() * frame_index // 30
            ),
            ["none"],
        )[0]
        for frame_index in range(30)
    ]
    print(
        "| A frame of scrolling across 3,000 columns | "
        f"{1000 * statistics.median(frame_seconds):.0f} ms | |"
    )
    benchmark.time_project_start(simulate_polygon_source())
    canvas, start = benchmark.workspace.results.figure_view.canvas, time.perf_counter()
    benchmark.state.show_view("map")
    while canvas.map_item.rendered_map is None:
        benchmark.time_action(lambda: QTest.qWait(2))
    print(f"| Draw 2,000 polygons of 500 vertices | {time.perf_counter() - start:.2f} s | 1 s |")
    frame_seconds = [
        benchmark.time_action(lambda: canvas.view_box.translateBy(x=0.2), ["none"])[0]
        for _ in range(60)
    ]
    print(
        f"| A frame of panning them | {1000 * statistics.median(frame_seconds):.0f} ms (slowest "
        f"{1000 * max(frame_seconds):.0f}) | |"
    )


def run_benchmarks(output_directory, verbose=False):
    workbench_seconds, empty_window_seconds = (
        measure_launch_seconds("workbench"),
        measure_launch_seconds("empty"),
    )
    print("| In the window | Measured | Goal |\n|---|--:|--:|")
    print(
        f"| Launch to the start screen | {workbench_seconds:.2f} s, "
        f"{workbench_seconds / empty_window_seconds:.1f}× an empty window | 3× |"
    )
    application = QApplication([])
    launch.configure_application(application)
    benchmark = WindowBenchmark()
    measure_click_latency(benchmark)
    measure_slider_latency(benchmark)
    measure_large_case_stalls(benchmark, output_directory, verbose)
    measure_frame_times(benchmark)
    measure_stalls_by_shape(benchmark, verbose)
    benchmark.window.close_without_confirmation()
