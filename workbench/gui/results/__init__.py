"""The results pane, which renders the page of the current view."""
