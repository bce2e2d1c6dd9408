import numpy as np
import pyqtgraph as pg
import pytest

from workbench.gui.plots.scatter_item import UniformScatterItem


def render_scatter(item_type, point_count):
    widget, item = pg.PlotWidget(), item_type(pen=None)
    widget.addItem(item)
    widget.setRange(xRange=(0, 1), yRange=(0, 1))
    x, y = np.random.default_rng(0).random((2, point_count))
    item.setData(x=y, y=x, size=4, brush="blue")
    item.setData(x=x, y=y, size=9, brush="#ff000080")
    return widget.grab().toImage()


@pytest.mark.usefixtures("application")
@pytest.mark.parametrize("point_count", [0, 1, 200])
def test_uniform_scatter_has_the_pixels_of_the_base_class(point_count):
    image = render_scatter(UniformScatterItem, point_count)
    assert image == render_scatter(pg.ScatterPlotItem, point_count)
    assert image != render_scatter(pg.ScatterPlotItem, point_count + 1)
