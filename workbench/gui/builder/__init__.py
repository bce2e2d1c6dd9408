"""The left pane, in which the user specifies a model."""
