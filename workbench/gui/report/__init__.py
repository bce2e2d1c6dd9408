"""The editor of the report: its contents list, its document and the settings of its items."""
