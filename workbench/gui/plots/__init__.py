"""On-screen rendering of figures with pyqtgraph."""
