"""The dialog for import options, with a preview of the resulting dataset."""

import csv
import io
from collections.abc import Callable
from typing import override

from PySide6.QtWidgets import QWidget

from workbench.data.dataset import create_dataset
from workbench.data.source import ImportOptions, Source
from workbench.errors import format_count
from workbench.formats.common.encoding import ENCODINGS
from workbench.formats.text_tables.layout import SEPARATORS
from workbench.gui.dialogs.fields import (
    ChoiceField,
    Field,
    TextField,
    create_integer_parser,
)
from workbench.gui.dialogs.form_dialog import FormDialog
from workbench.gui.jobs import JobScheduler
from workbench.gui.widgets.data_grid import DataGrid

_MAX_SKIPPED_ROWS = 100_000
_MAX_SHOWN_ISSUES = 3
_DIALOG_HEIGHT = 560
_COMMON_OPTIONS = ("table", "encoding", "missing", "not_missing", "as_text")
# For each format whose cells are parsed: the options that do not apply to it.
_INAPPLICABLE_OPTIONS = frozendict(
    text=("hidden_rows", "uncalculated"), excel=("separator", "encoding", "short_rows")
)


class _ListField(TextField):
    """Comma-separated items. An item that contains a comma is written in double quotes."""

    @override
    def get_value(self) -> tuple[str, ...]:
        [items] = csv.reader([self.line_edit.text().replace("\n", " ")], skipinitialspace=True)
        return tuple(filter(None, map(str.strip, items)))

    @override
    def set_value(self, value: tuple[str, ...]) -> None:
        csv.writer(buffer := io.StringIO(), lineterminator="").writerow(value)
        self.line_edit.setText(buffer.getvalue())


def _create_choice_field(name: str, options: dict[str, str]) -> ChoiceField:
    return ChoiceField(name, {"": "Automatic", **options})


class ImportDialog(FormDialog[ImportOptions, Source]):
    def __init__(
        self,
        parent: QWidget,
        scheduler: JobScheduler,
        file_name: str,
        options: ImportOptions,
        read_source: Callable[[ImportOptions], Source],
        on_accept: Callable[[Source], object],
        file_format: str = "",
    ) -> None:
        """Options that do not apply to `file_format` are hidden. It is "" if unknown."""
        fields: dict[str, Field] = {
            "separator": _create_choice_field("Separator", SEPARATORS),
            "decimal": _create_choice_field(
                "Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
            ),
            "encoding": _create_choice_field("Encoding", ENCODINGS),
            "table": TextField("Table or sheet", "the only one"),
            "skip": TextField(
                "Rows above header",
                "automatic",
                create_integer_parser(0, _MAX_SKIPPED_ROWS, allow_empty=True),
            ),
            "header": _create_choice_field(
                "First row", {"yes": "Holds the names", "no": "Holds values"}
            ),
            "date_order": _create_choice_field(
                "Dates", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
            ),
            "total_row": _create_choice_field(
                "Total rows", {"drop": "Leave them out", "keep": "Keep them as cases"}
            ),
            "letter_case": _create_choice_field(
                "“Yes” and “yes”", {"merge": "Are one level", "keep": "Are two levels"}
            ),
            "short_rows": _create_choice_field("Short rows", {"pad": "End in missing values"}),
            "hidden_rows": _create_choice_field(
                "Hidden rows", {"drop": "Leave them out", "keep": "Keep them as cases"}
            ),
            "uncalculated": _create_choice_field(
                "Uncalculated formulas", {"missing": "Are missing"}
            ),
            "dashes": _create_choice_field(
                "A dash among numbers", {"zero": "Is zero", "missing": "Is missing"}
            ),
            "century": _create_choice_field(
                "Two-digit years", {"past": "Are in the past", "future": "Can be in the future"}
            ),
            "missing": _ListField("Also missing", "-99, or age=99 for one column"),
            "not_missing": _ListField("Never missing", "NA, or age=99 for one column"),
            "as_number": _ListField("Number columns", "stray cells become missing"),
            "as_text": _ListField("Text columns", "kept as typed"),
        }
        if file_format:
            hidden_names = _INAPPLICABLE_OPTIONS.get(file_format) or fields.keys() - _COMMON_OPTIONS
            fields = {name: field for name, field in fields.items() if name not in hidden_names}
        super().__init__(
            parent, f"Import options for {file_name}", "Use these", scheduler, options, fields
        )
        self._read_source, self._on_accept, self.is_edited = read_source, on_accept, True
        self.grid = DataGrid("Preview")
        self.grid.setObjectName("boxed")
        self.build_layout_with_preview(self.grid, _DIALOG_HEIGHT)

    @override
    def create_preview_task(self, value: ImportOptions) -> Callable[[], Source]:
        return lambda: self._read_source(value)

    @override
    def show_preview(self, preview: Source | None) -> None:
        self.grid.show_data(preview.data if preview else create_dataset({}))
        if preview:
            issues = sorted(preview.issues, key=lambda issue: not issue.is_ambiguous)
            lines = [f"{preview.data.size_text}."]
            lines += (issue.message for issue in issues[:_MAX_SHOWN_ISSUES])
            if (hidden_count := len(issues) - _MAX_SHOWN_ISSUES) > 0:
                lines.append(f"({format_count(hidden_count, 'more notice')}.)")
            self.show_message(
                "\n".join(lines), "advice" if issues and issues[0].is_ambiguous else "reading"
            )

    @override
    def apply_result(self, value: ImportOptions, preview: Source) -> None:
        self._on_accept(preview)
