"""Dialogs, their form fields and their previews."""
