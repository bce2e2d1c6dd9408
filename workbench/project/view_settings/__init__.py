"""The typed settings of the views: one module of settings classes for each section."""
