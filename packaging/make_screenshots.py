"""Write docs/images from the real window. Needs a display, or QT_QPA_PLATFORM=offscreen."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from workbench.files import get_resource_path
from workbench.gui import launch
from workbench.gui.window import open_window
from workbench.language.formula import parse_formula
from workbench.project.view_id import ViewId
from workbench.stats.spec import ModelSpec

ROOT = Path(__file__).parents[1]
WINDOW_SIZE = (1366, 768)
POLL_INTERVAL_MS = 300

with tempfile.TemporaryDirectory() as config_directory:
    os.environ |= {"XDG_CONFIG_HOME": config_directory, "XDG_DATA_HOME": config_directory}
    application = QApplication([])
    launch.configure_application(application)
    window = open_window(get_resource_path("resources", "examples") / "election.workbench")
    window.resize(*WINDOW_SIZE)

    def wait_until_idle() -> None:
        loop = QEventLoop()
        while True:
            QTimer.singleShot(POLL_INTERVAL_MS, loop.quit)
            loop.exec()
            if not window.jobs.is_busy():
                return

    def save_screenshot(name: str) -> None:
        wait_until_idle()
        window.banners.remove_banners("")
        wait_until_idle()
        window.grab().save(str(ROOT / "docs" / "images" / f"{name}.png"))

    save_screenshot("window")
    window.open_path(ROOT / "tests" / "data" / "survey.csv")
    wait_until_idle()
    state = window.workspace.state
    additive_spec, interaction_spec = (
        ModelSpec(parse_formula(text)).with_reference("party", "Independent")
        for text in ("trust ~ age + party", "trust ~ age * party")
    )
    state.update_project(
        lambda project: project.with_model(additive_spec).add_model(interaction_spec)
    )
    state.show_view(ViewId.REGRESSION_TABLE)
    save_screenshot("compare")
    window.close_without_confirmation()
