"""Controllers, which connect commands and dialogs to jobs and to the project state."""
