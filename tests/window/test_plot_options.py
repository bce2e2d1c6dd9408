"""The plot options, facets and figure pictures, with real widgets."""

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit

from support import DATA_DIRECTORY
from workbench.gui.plots.figure_image import FigureImage
from workbench.project.figure_options import FigureOptions
from workbench.project.storage import load_project, save_project


@pytest.fixture
def view(driver):
    driver.open_file(DATA_DIRECTORY / "survey.rda")
    driver.enter_formula("trust ~ age * party + income + region")
    driver.click_button("Options")
    yield driver.results.figure_view
    driver.results.figure_view.options_popup.close()


def find_editor(view, name):
    return next(
        widget
        for widget_type in (QLineEdit, QComboBox, QAbstractButton)
        for widget in view.options_popup.findChildren(widget_type)
        if widget.isVisible() and name == (widget.accessibleName() or widget.text())
    )


def enter_text(driver, view, name, text):
    editor = find_editor(view, name)
    editor.setFocus()
    editor.selectAll()
    QTest.keyClicks(editor, text)
    QTest.keyClick(editor, Qt.Key.Key_Return)
    driver.wait_until_idle()


def test_options_reach_the_plot_and_are_saved_and_undone(driver, view, tmp_path):
    driver.click_widget(find_editor(view, "Points"))
    driver.select_option(find_editor(view, "y format"), "0.25 as 25%")
    enter_text(driver, view, "y maximum", "80")
    enter_text(driver, view, "Title", "Trust <b>by</b> party")
    assert view.title_label.text() == "Trust <b>by</b> party"
    assert view.canvas.figure.point_count == 0
    assert view.canvas.view_box.viewRange()[1][1] == pytest.approx(0.8)
    save_project(driver.state.project, tmp_path / "p.workbench")
    [saved] = load_project(tmp_path / "p.workbench").view_settings.figures
    assert saved.options == view.canvas.figure.options
    driver.click_widget(find_editor(view, "Done"))
    driver.click_button("Undo")
    assert view.title_label.text() == "Fitted lines by party"
    driver.click_button("Options")
    driver.click_widget(find_editor(view, "Reset the plot options"))
    assert view.canvas.figure.options == FigureOptions()


def test_invalid_limit_is_explained_and_not_applied(driver, view):
    enter_text(driver, view, "x minimum", "50")
    enter_text(driver, view, "x maximum", "20")
    assert "must be less than the maximum, 20" in view.options_popup.message_box.text.text()
    assert view.canvas.figure.options.x.maximum is None


def test_chosen_colour_follows_the_group_to_other_terms_and_plots(driver, view):
    driver.click_menu_item(find_editor(view, "Colour of Republican").menu(), "Red")
    view.options_popup.close()
    driver.enter_formula("income ~ months + party")
    assert view.canvas.figure.series_colours["Republican"] == "#cc2222"
    driver.select_tab("Means")
    assert "#cc2222" in [getattr(layer, "colour", None) for layer in view.canvas.figure.layers]


def test_facets_have_equal_sizes_zoom_together_and_show_tooltips(driver, view):
    driver.select_option(find_editor(view, "Split into panels by"), "region")
    enter_text(driver, view, "income", "20000")
    assert "income = 20" in view.caption_label.text()
    view.options_popup.close()
    driver.click_button("Enlarge")
    canvases = view.panel_grid.canvases
    assert len(canvases) == 4
    driver.wait_until(
        lambda: len({canvas.view_box.size().toSize().toTuple() for canvas in canvases}) == 1
    )
    [points, *_] = canvases[3].layer_item.panel.scatter_layers
    position = canvases[3].view_box.mapViewToScene(QPointF(points.x[0], points.y[0]))
    canvases[3].scene().sigMouseMoved.emit(position)
    assert f"Row {points.row_indices[0] + 1}\n" in view.build_tooltip_text(position)
    QTest.keyClicks(canvases[3], "+")
    assert canvases[0].view_box.viewRange()[0] == pytest.approx(canvases[3].view_box.viewRange()[0])
    assert view.get_zoomed_ranges()[0][0] > view.canvas.figure.x_range[0]


def test_figure_images_render_in_turn_and_only_when_shown(driver, view, qtbot):
    view.options_popup.close()
    images = [FigureImage(driver.state.jobs) for _ in range(3)]
    for image in images:
        qtbot.addWidget(image)
        image.show_figure(view.canvas.figure)
    for image in images[:2]:
        image.show()
    driver.wait_until(lambda: not any(image.image.isNull() for image in images[:2]))
    assert images[2].image.isNull()
    assert images[0].heightForWidth(300) == 200
