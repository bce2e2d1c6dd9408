"""The commands of the window, their menus and the command palette."""
