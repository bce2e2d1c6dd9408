"""The parts of the window around the panes: top bar, banners, status bar and start screen."""
