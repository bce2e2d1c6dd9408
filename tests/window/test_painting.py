"""Every page paints, and an exception during painting does not terminate the process."""

import pytest

from support import DATA_DIRECTORY
from workbench.gui.plots.layer_item import LayerItem
from workbench.report.controls import Control, ControlRow


def iter_control_values(page):
    control_rows = (
        item for item in (*page.items, *page.figure_items) if isinstance(item, ControlRow)
    )
    for control in (
        member for row in control_rows for member in row.controls if isinstance(member, Control)
    ):
        if control.kind == "check":
            yield control, "yes"
        elif control.key.endswith(("plot", ".method", ".input_type", ".matrix")):
            yield from ((control, value) for value, _ in control.options)


@pytest.mark.parametrize("family", ["gaussian", "logit"])
def test_every_tab_and_plot_of_every_view_is_painted(driver, family):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula(
        "voted ~ age * party + income" if family == "logit" else "income ~ age * party"
    )
    driver.state.update_model(family=family)
    titles = set()
    for view in driver.list_offered_views():
        driver.state.show_view(view)
        driver.wait_until_idle()
        visited = set()
        # Take the last control first, so that all plots of a tab are painted before the next tab.
        while unvisited := [
            (control, value)
            for control, value in iter_control_values(driver.state.page)
            if (control.key, value) not in visited
        ]:
            control, value = unvisited[-1]
            visited.add((control.key, value))
            if (control.key, family) != ("loo", "logit"):  # leave-one-out needs 400 refits
                driver.state.update_project(
                    lambda project, control=control, value=value: control.apply_value(
                        project, value
                    )
                )
            driver.wait_until_idle()
            driver.window.grab()
            titles.add(driver.state.page.figure and driver.state.page.figure.title)
    assert len(titles) > 15


def test_exception_during_painting_is_reported(driver, qtbot, monkeypatch):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age")
    with qtbot.captureExceptions() as exceptions, monkeypatch.context() as patch:
        patch.setattr(LayerItem, "paint_layers", lambda *_: [][1])
        driver.results.figure_view.canvas.viewport().update()
        driver.wait_until(lambda: exceptions, timeout_seconds=10)
    assert exceptions[0][0] is IndexError
