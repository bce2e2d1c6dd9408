"""One renderer per output format. `registry` selects the renderer by file suffix."""
