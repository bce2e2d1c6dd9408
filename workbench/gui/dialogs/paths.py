"""File dialogs that prompt for a path to open or save."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from workbench.errors import quote_text
lazy from workbench.gui.dialogs.question import create_message_box

_OPEN_EXTENSIONS = (
    "rda RData rdata rds csv tsv txt dat xlsx xls ods dta sav zsav por sas7bdat xpt omv parquet "
    "geojson json shp zip gz bz2 xz zst workbench"
)


def _run_file_dialog(dialog: QFileDialog) -> Path | None:
    """Run `dialog`, starting in the last used directory. Return None if it is cancelled."""
    dialog.setDirectory(str(QSettings().value("folder", str(Path.cwd()))))
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    if path:
        QSettings().setValue("folder", str(path.parent))
    return path


def prompt_open_path(parent: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters(
        [
            "Data and projects "
            f"({' '.join('*.' + extension for extension in _OPEN_EXTENSIONS.split())})",
            "All files (*)",
        ]
    )
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    return _run_file_dialog(dialog)


def prompt_save_path(
    parent: QWidget, title: str, stem: str, formats: Mapping[str, str]
) -> Path | None:
    """Prompt for an output path. `formats` maps each file suffix to its format name.

    A name that does not end in one of these suffixes gets that of the selected format.
    """
    filters = {f"{name} (*{suffix})": suffix for suffix, name in formats.items()}
    dialog = QFileDialog(parent, title)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.filterSelected.connect(
        lambda name_filter: dialog.setDefaultSuffix(filters.get(name_filter, ""))
    )
    dialog.selectFile(re.sub(r'[\\/:*?"<>|]', " ", stem) + next(iter(formats)))
    path = _run_file_dialog(dialog)
    if path is None or path.suffix.lower() in map(str.lower, formats):
        return path
    # Qt takes the ".2" of "thesis v1.2" for a suffix, so it has not checked the final path.
    suffix = filters.get(dialog.selectedNameFilter(), next(iter(formats)))
    path = path.with_name(path.name.removesuffix(".") + suffix)
    return path if not path.exists() or _confirm_overwrite(parent, title, path) else None


def _confirm_overwrite(parent: QWidget, title: str, path: Path) -> bool:
    buttons = QMessageBox.StandardButton
    text = f"{quote_text(path.name)} already exists. Do you want to replace it?"
    message_box = create_message_box(parent, title, text)
    message_box.setStandardButtons(buttons.Yes | buttons.No)
    message_box.setDefaultButton(buttons.No)
    is_confirmed = message_box.exec() == buttons.Yes
    message_box.deleteLater()
    return is_confirmed
