"""Column type inference (number, date, logical or text), with an issue for each ambiguity."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.data.column import Column, Kind, create_numeric_column
from workbench.data.source import ImportIssue, ImportOptions, Resolution
from workbench.errors import UserError, quote_text, suggest_alternative
from workbench.formats.column_types.annotated_numbers import (
    build_annotation_issues,
    find_annotations,
    uses_eurostat_flags,
)
from workbench.formats.column_types.code_columns import (
    EXPONENT_CODE_PATTERN,
    IDENTIFIER_PATTERN,
    are_exponent_codes,
)
from workbench.formats.column_types.date_columns import convert_to_dates, infer_date_order
from workbench.formats.column_types.inference_context import InferenceContext
from workbench.formats.column_types.number_columns import convert_to_numbers, infer_decimal_mark
from workbench.formats.column_types.raw_columns import RawColumn
from workbench.formats.column_types.select_all import (
    AnswerLists,
    build_decimal_or_list_issue,
    build_select_all_issue,
    find_code_lists,
    find_word_lists,
    is_code_list_sample,
)
from workbench.formats.column_types.text_columns import convert_to_text
from workbench.formats.common.cell_parsing import LOGICAL_LITERALS, is_number, parse_datetime
from workbench.language.formula import MAX_COLUMNS
from workbench.progress import report_progress


class TypeInferrer:
    """Converts raw columns to typed ones. `decimal_mark` and the date order are file-wide."""

    def __init__(
        self, raw_columns: Mapping[str, RawColumn], separator: str, options: ImportOptions
    ) -> None:
        for name in (*options.as_text, *options.as_number):
            if name not in raw_columns:
                raise UserError(
                    f"it has no column {quote_text(name)}. {suggest_alternative(name, raw_columns)}"
                )
        self.context = context = InferenceContext(raw_columns, options)
        unparsed_names = [name for name, column in raw_columns.items() if not column.decimal_mark]
        self._code_lists = {
            name: answer_lists
            for name in unparsed_names
            if name not in options.as_number and (answer_lists := self._find_code_lists(name))
        }
        has_eurostat_flags = uses_eurostat_flags(raw_columns)
        self._annotations = {
            name: find_annotations(
                name, raw_columns[name], context.get_markers(name).user, options, has_eurostat_flags
            )
            for name in unparsed_names
            if name not in self._code_lists and name not in options.as_text
        }
        required_mark, issues = (
            (options.decimal, [])
            if options.decimal
            else infer_decimal_mark(context, self._annotations, separator)
        )
        context.issues += issues
        self.decimal_mark = required_mark or "."
        self._has_point_decimals = required_mark == "."
        self._may_have_comma_decimals = required_mark == "," or (
            separator == ";" and not required_mark
        )
        self._date_order = options.date_order or infer_date_order(context, self._annotations)

    def convert_columns(self) -> dict[str, Column]:
        columns, raw_columns = {}, self.context.raw_columns
        for index, (name, raw_column) in enumerate(raw_columns.items()):
            report_progress(index / len(raw_columns))
            columns[name] = (
                create_numeric_column(raw_column.values)
                if raw_column.decimal_mark
                else self._convert_column(name, raw_column)
            )
        self.context.issues += build_annotation_issues(
            {
                name: annotated
                for name, annotated in self._annotations.items()
                if columns[name].kind in (Kind.NUMBER, Kind.CATEGORY)
            }
        )
        return columns

    def _drop_markers(self, name: str, cells: Sequence[str]) -> list[str]:
        markers = self.context.get_markers(name)
        return [cell for cell in cells if cell not in markers]

    def _find_code_lists(self, name: str) -> AnswerLists | None:
        raw_column = self.context.raw_columns[name]
        if not is_code_list_sample(self._drop_markers(name, raw_column.sample_strings)):
            return None
        return find_code_lists(self._drop_markers(name, raw_column.strings))

    def _convert_column(self, name: str, raw_column: RawColumn) -> Column:
        context = self.context
        if answer_lists := self._code_lists.get(name):
            return self._convert_code_lists(name, answer_lists)
        if name in context.options.as_text:
            return convert_to_text(context, name)
        annotated = self._annotations[name]
        sample = self._drop_markers(name, raw_column.sample_strings)
        if name not in context.options.as_number:
            if (column := self._convert_to_logical(name, sample)) is not None:
                return column
            if self._is_code_column(name, sample):
                return convert_to_text(context, name, is_numeric_code=True)
        numbers = [text for cell in sample if (text := annotated.replacements.get(cell, cell))]
        if name in context.options.as_number or not numbers or any(map(is_number, numbers)):
            # The user's choice of numbers over lists implies a decimal comma in this column.
            is_pair_column = name in context.options.as_number and self._find_code_lists(name)
            decimal_mark = "," if is_pair_column else self.decimal_mark
            column = convert_to_numbers(context, name, annotated, decimal_mark)
        elif any(parse_datetime(text, order) for text in sample for order in ("dmy", "mdy", "ymd")):
            column = convert_to_dates(context, name, self._date_order)
        elif raw_column.string_count <= MAX_COLUMNS and (
            answer_lists := find_word_lists(self._drop_markers(name, raw_column.strings))
        ):
            context.issues.append(build_select_all_issue(name, answer_lists))
            column = convert_to_text(context, name, False, answer_lists.get_canonical_cells())
        else:
            column = None
        return convert_to_text(context, name) if column is None else column

    def _convert_code_lists(self, name: str, answer_lists: AnswerLists) -> Column:
        """Pairs such as 1,3 are lists unless the file may have decimal commas."""
        if name in self.context.options.as_text:
            issue = build_select_all_issue(name, replace(answer_lists, could_be_decimals=False))
            self.context.issues.append(issue)
            return convert_to_text(self.context, name)
        is_ambiguous = answer_lists.could_be_decimals and (
            self._may_have_comma_decimals
            or not (answer_lists.is_typical or self._has_point_decimals)
        )
        build_issue = build_decimal_or_list_issue if is_ambiguous else build_select_all_issue
        self.context.issues.append(build_issue(name, answer_lists))
        return convert_to_text(self.context, name, True, answer_lists.get_canonical_cells())

    def _convert_to_logical(self, name: str, sample: list[str]) -> Column | None:
        if (
            not sample
            or sample == ["F"]
            or not {*map(str.upper, sample)} <= LOGICAL_LITERALS.keys()
        ):
            return None
        raw_column, markers = self.context.raw_columns[name], self.context.get_markers(name)
        values = [
            np.nan if text in markers else LOGICAL_LITERALS.get(text.upper())
            for text in raw_column.strings
        ]
        if None in values:
            return None
        self.context.record_user_markers(name, markers.user)
        return create_numeric_column(np.array(values)[raw_column.values], Kind.LOGICAL)

    def _is_code_column(self, name: str, sample: list[str]) -> bool:
        """Whether the cells resemble numbers, but converting them would lose their spelling."""
        raw_column = self.context.raw_columns[name]
        if not all(map(str.isalnum, sample)) or not any(map(is_number, sample)):
            return False
        indices = raw_column.find_strings_matching(f"{IDENTIFIER_PATTERN}|{EXPONENT_CODE_PATTERN}")
        if not indices:
            return False
        cells = self._drop_markers(name, raw_column.strings)
        if all(map(str.isdigit, cells)):
            return True
        exponent_indices = raw_column.find_strings_matching(EXPONENT_CODE_PATTERN)
        if not exponent_indices or (are_codes := are_exponent_codes(cells)) is False:
            return False
        location = f"{quote_text(raw_column.strings[exponent_indices[0]])} in {quote_text(name)}"
        as_number = Resolution("It is a number", "as_number", (name,))
        if are_codes:
            message = f"{location} is read as a code, like the other values, and not as a number."
            self.context.issues.append(ImportIssue(message, (as_number,), columns=(name,)))
        else:
            self.context.add_ambiguous_issue(
                f"{location} could be a code or a number in scientific notation.",
                [name],
                as_number,
                Resolution("It is a code", "as_text", (name,), is_applied=True),
            )
        return True
