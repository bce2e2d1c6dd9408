"""Applies what is typed or pasted in the grid to the project.

Each edit is applied during its key event, so edits and Undo keep their order and none waits for a
job that could be cancelled. Only a large dataset's steps are left to a worker.
"""

import difflib
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from workbench.data.column import Kind
from workbench.data.dataset import Dataset
from workbench.data.steps.cell_edit import MAX_CHECKED_LEVELS, EditCell
from workbench.errors import UserError, format_list, quote_text, truncate_text
from workbench.gui.controllers.context import WindowContext
from workbench.gui.state import ProjectState
from workbench.project.entry import structure
from workbench.project.entry.cell_texts import normalize_texts
from workbench.project.entry.cells import with_cells
from workbench.project.entry.placement import find_placement, is_typed_column
from workbench.project.pipeline import PipelineResult, run_pipeline
from workbench.project.project import Project

# Keyed by (row index, column index) of the final data. An index past the end adds rows or columns.
type IndexedTexts = Mapping[tuple[int, int], str]
type _Transform = Callable[[Project, PipelineResult], Project]

MAX_EDITED_CELLS = 100_000
_MAX_SYNCHRONOUS_ROWS = 20_000
_MAX_OFFERED_LEVELS = 3
_MAX_BUTTON_LEVEL_LENGTH = 24
_BANNER_PREFIX = "entry"
_ERROR_KEY = f"{_BANNER_PREFIX} error"
_LEVELS_KEY = f"{_BANNER_PREFIX} levels"


def _get_cell_key(name: str, row_number: int) -> str:
    return f"{_BANNER_PREFIX} cell {row_number} {name};"


def _check_steps(result: PipelineResult) -> None:
    if result.step_error:
        raise UserError(
            f"Rows and columns cannot be changed while step {result.step_error.index + 1} fails. "
            "Correct or remove it under Steps."
        )


def _extend_data(
    project: Project, result: PipelineResult, row_count: int, column_count: int
) -> tuple[Project, PipelineResult]:
    """Add the rows and columns that give the final data at least that size."""
    if (count := column_count - len(result.data.columns)) > 0:
        _check_steps(result)
        names = structure.suggest_column_names(result, count)
        result = run_pipeline(
            project := structure.with_added_columns(project, result, names), result
        )
    if (count := row_count - len(result.data)) > 0:
        _check_steps(result)
        result = run_pipeline(project := structure.with_added_rows(project, result, count), result)
        if result.step_error:
            raise UserError(f"No row is added: with a blank row, {result.step_error}")
    return project, result


def _with_name(project: Project, result: PipelineResult, column_index: int, name: str) -> Project:
    _check_steps(result)
    if column_index >= len(result.data.columns):
        project, result = _extend_data(project, result, 0, column_index)
        return structure.with_added_columns(project, result, [name])
    old_name = result.data.names[column_index]
    if name == old_name:
        return project
    return structure.with_renamed_column(project, result, old_name, name)


class EntryController:
    def __init__(self, context: WindowContext, state: ProjectState) -> None:
        self._context, self._state = context, state
        self._version = 0  # of the project that the banners refer to
        self._is_applying = False
        self._invalid_cells: set[tuple[int, int]] = set()  # those that the error banner is about
        state.changed.connect(self._remove_stale_banners)

    def _remove_stale_banners(self) -> None:
        """Banners outlast further typing, since the user may not have seen them yet."""
        if not self._is_applying and self._state.version != self._version:
            self._context.banners.remove_banners(_BANNER_PREFIX)

    def show_error(self, message: str) -> None:
        self._version, self._invalid_cells = self._state.version, set()
        self._context.banners.show_banner(_ERROR_KEY, message)

    def _apply_change(self, transform: _Transform, changes_shape: bool = True) -> bool:
        """Apply `transform` as one undoable change. Return False if it raises UserError."""
        state = self._state
        result = run_pipeline(state.project, state.pipeline_result)
        try:
            project = transform(state.project, result)
        except UserError as error:
            self.show_error(str(error))
            return False
        if changes_shape or len(result.source.data) <= _MAX_SYNCHRONOUS_ROWS:
            result = run_pipeline(project, result)
        self._context.banners.remove_banners(_LEVELS_KEY)
        if not self._invalid_cells:
            self._context.banners.remove_banners(_ERROR_KEY)
        self._is_applying = True
        try:
            state.update_project(lambda _: project, result)
        finally:
            self._is_applying, self._version = False, state.version
        return True

    def edit_cell(self, row_index: int, column_index: int, text: str) -> None:
        """Enter one cell, but ask first if `text` would be a new level of a file's variable."""
        result = run_pipeline(self._state.project, self._state.pipeline_result)
        data = result.data
        if row_index < len(data) and column_index < len(data.columns):
            name, row_number = data.names[column_index], int(data.row_numbers[row_index])
            self._context.banners.remove_banners(_get_cell_key(name, row_number))
            if data[name].levels and not is_typed_column(
                result, find_placement(result, name, row_number)
            ):
                values = normalize_texts(result.source, data, name, {row_number: text})
                step = EditCell(name, row_number, values.get(row_number, ""))
                if step.value not in ("", text):
                    self._context.status.show_message(
                        f"{quote_text(text)} is entered as the level {quote_text(step.value)}."
                    )
                if step.is_new_level(data):
                    self._prompt_new_level(step, data[name].get_observed_levels())
                    return
        self.enter_cells({(row_index, column_index): text})

    def _prompt_new_level(self, step: EditCell, levels: list[str]) -> None:
        """Ask whether `step.value` is a new level or a misspelling of one of `levels`."""
        key = _get_cell_key(step.variable, step.row_number)

        def enter_level(level: str) -> None:
            self._context.banners.remove_banners(key)
            texts = {(step.variable, step.row_number): level}
            self._apply_change(partial(with_cells, texts=texts), changes_shape=False)

        if len(levels) > _MAX_OFFERED_LEVELS:
            levels = difflib.get_close_matches(step.value, levels, _MAX_OFFERED_LEVELS)
        buttons = [
            (f"Use {truncate_text(level, _MAX_BUTTON_LEVEL_LENGTH)}", partial(enter_level, level))
            for level in levels
        ]
        self._version = self._state.version
        self._context.banners.show_banner(
            key,
            f"Row {step.row_number:,} is not changed yet: {quote_text(step.value)} is not a level "
            f"of {quote_text(step.variable)}.",
            "advice",
            [*buttons, ("Add it as a new level", partial(enter_level, step.value))],
        )

    def enter_cells(self, texts: IndexedTexts, names: Mapping[int, str] = frozendict()) -> None:
        """Enter `texts`, and give the columns at the indices in `names` those names."""
        old_data = self._state.data
        filled_cells = [cell for cell, text in texts.items() if text.strip()]
        row_count = max((row + 1 for row, _ in filled_cells), default=0)
        column_count = max((column + 1 for _, column in filled_cells), default=0)

        def transform_project(project: Project, result: PipelineResult) -> Project:
            for column_index, name in names.items():
                project = _with_name(project, result, column_index, name)
                result = run_pipeline(project, result)
            project, result = _extend_data(project, result, row_count, column_count)
            data, column_names = result.data, result.data.names
            named_texts = {
                (column_names[column], int(data.row_numbers[row])): text
                for (row, column), text in texts.items()
                if row < len(data) and column < len(column_names)
            }
            return with_cells(project, result, named_texts)

        self._invalid_cells.difference_update(texts)
        is_extended = row_count > len(old_data) or column_count > len(old_data.columns)
        if not self._apply_change(transform_project, is_extended or bool(names)):
            self._invalid_cells = set(texts)
        elif len(texts) > 1 or is_extended:
            self._report_new_levels(old_data)

    def _report_new_levels(self, old_data: Dataset) -> None:
        """List the levels that a file's categories have gained without a prompt."""
        result, phrases = self._state.pipeline_result, []
        for name, old_column in old_data.columns.items():
            column = result.data.columns.get(name, old_column)
            if not 0 < len(old_column.levels) < len(column.levels) <= MAX_CHECKED_LEVELS:
                continue
            is_categorical = column.kind == Kind.CATEGORY or old_column.count_by_level().max() > 1
            if is_categorical and not is_typed_column(result, find_placement(result, name, 1)):
                levels = (level for level in column.levels if level not in old_column.levels)
                phrases.append(f"{format_list(map(quote_text, levels))} in {name}")
        if phrases:
            self._context.banners.show_banner(
                _LEVELS_KEY,
                f"New levels: {'; '.join(phrases)}.",
                "advice",
                [("Undo", self._state.undo_change)],
            )

    def _change_structure(self, transform: _Transform) -> None:
        def transform_if_valid(project: Project, result: PipelineResult) -> Project:
            _check_steps(result)
            return transform(project, result)

        self._context.banners.remove_banners(_BANNER_PREFIX)
        self._apply_change(transform_if_valid)

    def set_column_name(self, column_index: int, name: str) -> None:
        self._change_structure(partial(_with_name, column_index=column_index, name=name))

    def insert_rows(self, row_index: int, count: int) -> None:
        """Insert rows at `row_index` in a typed table, and at the end of any other data."""

        def transform_project(project: Project, result: PipelineResult) -> Project:
            if structure.can_insert_rows(project) and row_index < len(result.data):
                row_number = int(result.data.row_numbers[row_index])
                return structure.with_inserted_rows(project, row_number, count)
            return _extend_data(project, result, len(result.data) + count, 0)[0]

        self._change_structure(transform_project)

    def remove_rows(self, row_numbers: Sequence[int]) -> None:
        self._change_structure(partial(structure.without_rows, row_numbers=row_numbers))

    def remove_column(self, name: str) -> None:
        self._change_structure(partial(structure.without_column, name=name))
