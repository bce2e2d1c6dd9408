"""Presentation mode, the text scale, and the layout on a 1366 × 768 projector."""

import pytest
from PySide6.QtCore import QPoint, QRect, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from driver import process_events
from support import DATA_DIRECTORY
from workbench.gui.widgets import theme
from workbench.project.view_id import ViewId
from workbench.report.figure import Figure

PROJECTOR_SIZE = (910, 490)  # 1366 × 768 with QT_SCALE_FACTOR=1.5, less the title bar
MIN_PLOT_AREA_HEIGHT = 60
CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def model_driver(driver):
    driver.open_file(DATA_DIRECTORY / "survey.csv")
    driver.enter_formula("trust ~ age + party")
    yield driver
    if theme.get_text_scale() != 1:
        theme.set_text_scale(1.0)


def press_key(driver, window, key, modifier=Qt.KeyboardModifier.NoModifier):
    window.activateWindow()
    driver.wait_until(window.isActiveWindow)
    QTest.keyClick(window, key, modifier)
    driver.wait_until_idle()


def start_presentation(driver):
    driver.click_menu_bar_item("View", "Presentation")
    return driver.workspace.presenter.window


def get_global_rect(widget):
    return QRect(widget.mapToGlobal(QPoint()), widget.size())


def assert_figure_is_unobstructed(figure_view):
    grid = figure_view.panel_grid
    ancestor = grid
    while not ancestor.isWindow():
        ancestor = ancestor.parentWidget()
        assert get_global_rect(ancestor).contains(get_global_rect(grid)), grid.figure.title
    for label in (figure_view.title_label, figure_view.legend_label, figure_view.caption_label):
        assert not (label.isVisible() and get_global_rect(label).intersects(get_global_rect(grid)))
    for canvas in grid.canvases:
        assert grid.rect().contains(canvas.geometry())
        assert canvas.view_box.height() >= MIN_PLOT_AREA_HEIGHT


def assert_p_column_is_visible(table_view):
    if "p" in (header := list(table_view.table.header)):
        index = header.index("p")
        right = table_view.columnViewportPosition(index) + table_view.columnWidth(index)
        assert right <= table_view.viewport().width(), table_view.table.title


def test_every_view_keeps_its_axes_and_p_values_on_a_projector(model_driver):
    model_driver.window.resize(*PROJECTOR_SIZE)
    results = model_driver.results
    for view_id in model_driver.list_offered_views():
        model_driver.open_view(view_id)
        assert model_driver.window.size().toTuple() == PROJECTOR_SIZE
        assert not results.page_scroll_area.pinned_note.isVisible()
        for block in results.page_view.table_blocks:
            assert_p_column_is_visible(block.view)
        if model_driver.state.page.figure:
            if results.figure_column.isHidden():
                model_driver.click_button("Show plot")
            process_events()
            assert_figure_is_unobstructed(results.figure_view)
    tabs = model_driver.window.top_bar.section_tabs
    assert tabs.tabRect(0).left() >= 0
    assert tabs.tabRect(tabs.count() - 1).right() <= tabs.width()


@pytest.mark.parametrize(
    "formula", ["voted ~ age * party + income", "income ~ age * party * female + log(months)"]
)
def test_wide_coefficient_tables_keep_their_p_values(model_driver, formula):
    model_driver.window.resize(*PROJECTOR_SIZE)
    model_driver.enter_formula(formula)
    for view_id in (ViewId.SUMMARY, ViewId.EFFECTS, ViewId.AVERAGE_EFFECTS):
        model_driver.open_view(view_id)
        for block in model_driver.results.page_view.table_blocks:
            assert_p_column_is_visible(block.view)


def test_narrow_window_switches_between_table_and_plot(model_driver):
    results = model_driver.results
    model_driver.window.resize(*PROJECTOR_SIZE)
    model_driver.wait_until_idle()
    model_driver.click_button("Show plot")
    assert results.figure_view.isVisible()
    assert not results.page_view.isVisible()
    model_driver.click_button("Show table")
    assert results.page_view.isVisible()
    model_driver.window.resize(1366, 768)
    model_driver.wait_until_idle()
    assert results.figure_view.isVisible()
    assert not results.column_button.isVisible()


def test_shortcuts_scale_tables_and_plots_and_save_the_scale(model_driver):
    def measure_sizes():
        results = model_driver.results
        return (
            results.page_view.table_blocks[0].view.required_width,
            results.figure_view.canvas.axes["bottom"].measure_thickness(400, 100),
            model_driver.builder.formula_edit.fontMetrics().height(),
        )

    initial_sizes = measure_sizes()
    for key in (Qt.Key.Key_Minus, Qt.Key.Key_Plus, Qt.Key.Key_Equal):
        press_key(model_driver, model_driver.window, key, CONTROL)
    assert QSettings().value("text_scale") == "1.1"
    assert all(size > initial for size, initial in zip(measure_sizes(), initial_sizes, strict=True))
    press_key(model_driver, model_driver.window, Qt.Key.Key_0, CONTROL)
    assert measure_sizes() == initial_sizes


@pytest.mark.parametrize("saved_value", ["0", "nan", "large"])
def test_invalid_saved_text_scale_is_ignored(driver, saved_value):
    QSettings().setValue("text_scale", saved_value)
    assert theme.get_text_scale() == 1


def test_presentation_magnifies_the_items_of_the_view(model_driver):
    table = model_driver.results.get_current_table()
    window = start_presentation(model_driver)
    assert window.isFullScreen()
    assert window.text_view.table_view.table.header == table.header
    assert window.text_view.transform().m11() > 1
    assert_p_column_is_visible(window.text_view.table_view)
    press_key(model_driver, window, Qt.Key.Key_End)
    assert window.figure_view.canvas.figure is model_driver.state.page.figure
    assert window.figure_view.canvas.font().pointSizeF() > 1.5 * QApplication.font().pointSizeF()
    assert_figure_is_unobstructed(window.figure_view)
    press_key(model_driver, window, Qt.Key.Key_Escape)
    assert not window.isVisible()


def test_arrow_keys_move_through_the_report_from_the_item_in_view(model_driver):
    model_driver.workspace.add_current_item()
    model_driver.open_view(ViewId.RESIDUALS)
    model_driver.click_button("Enlarge")
    model_driver.workspace.add_current_item()
    model_driver.wait_until_idle()
    window = start_presentation(model_driver)
    assert window.position_label.text() == "2 of 2"
    assert isinstance(window.slides[1].content, Figure)
    press_key(model_driver, window, Qt.Key.Key_Right)
    assert window.title_label.text().startswith("Figure 1")
    press_key(model_driver, window, Qt.Key.Key_Left)
    assert window.title_label.text().startswith("Table 1")
    press_key(model_driver, window, Qt.Key.Key_Escape)
    model_driver.open_view(ViewId.TESTS)
    assert start_presentation(model_driver).position_label.text() == "1 of 3"
    press_key(model_driver, window, Qt.Key.Key_Escape)
    model_driver.select_tab("Report")
    assert len(start_presentation(model_driver).slides) == 2
