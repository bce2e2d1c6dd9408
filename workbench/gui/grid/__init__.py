"""The data pane: the data grid, the codebook and the step list."""
