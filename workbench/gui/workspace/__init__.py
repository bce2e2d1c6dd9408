"""The panes of an open project, wired to the controllers and commands."""
