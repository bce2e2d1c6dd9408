"""A scatter item whose points share one symbol, size, pen and brush."""

from typing import Any, override

import pyqtgraph as pg


class UniformScatterItem(pg.ScatterPlotItem):  # type: ignore[misc]
    @override
    def updateSpots(self, dataSet: Any = None) -> None:
        """Look up the first point's rendered symbol for all; the base class does so per point."""
        points = self.data if dataSet is None else dataSet
        super().updateSpots(points[:1])
        points["sourceRect"][1:] = points["sourceRect"][:1]
