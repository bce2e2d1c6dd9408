import os

import pytest

from support import SHARED_SKIP_REASON
from workbench.gui.requirements import check_qt_requirements

os.environ["QT_QPA_PLATFORM"] = os.environ.get("WORKBENCH_TEST_PLATFORM", "offscreen")
check_qt_requirements()  # names a missing system library, on which loading pytest-qt would crash
pytest_plugins = ["pytestqt.plugin"]


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-skip",
        action="store_true",
        help="fail a skipped test, unless it is skipped because ../shared is absent",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--fail-on-skip"):
        _path, _line_number, reason = report.longrepr
        if SHARED_SKIP_REASON not in reason:
            report.outcome, report.longrepr = "failed", f"--fail-on-skip: {reason}"
    return report
