"""R's `factor` and `relevel` on evaluated arguments."""

from dataclasses import replace

from workbench.data.coercion import coerce_to_kind_of
from workbench.data.column import Column, Kind
from workbench.data.level_scores import ARBITRARY_ORDER, CHOSEN_ORDER, has_chosen_order
from workbench.errors import UserError, format_list, quote_text
from workbench.language.tree import Call, deparse, format_string_literal

_MAX_LISTED_LEVELS = 12


def _format_non_missing_cells(column: Column) -> list[str]:
    cells = map(column.format_cell, range(len(column)))
    return [text for text in cells if text is not None]


def create_factor(
    node: Call, column: Column, levels: Column | None, labels: Column | None
) -> Column:
    """Evaluate the call `node`. As in R, the result does not keep the codes of `column`."""
    if levels is not None:
        factor = coerce_to_kind_of(column, levels).as_factor()
        level_names = list(dict.fromkeys(_format_non_missing_cells(levels)))
    else:
        factor = column.as_factor()
        include_unused_levels = node.function == "as.factor" and column.kind == Kind.CATEGORY
        level_names = list(factor.levels) if include_unused_levels else factor.get_observed_levels()
    origin = factor.origin
    if origin != "ordered" and (levels is not None or column.level_codes or not column.is_coded):
        origin = CHOSEN_ORDER
    elif column.kind == Kind.TEXT:
        origin = ARBITRARY_ORDER
    factor = replace(
        factor.reorder_levels(level_names), kind=Kind.CATEGORY, level_codes=(), origin=origin
    )
    if labels is None:
        return factor
    if len(label_names := _format_non_missing_cells(labels)) != len(level_names):
        raise UserError(
            f"{quote_text(deparse(node))} requires one label for each of the levels "
            f"{format_list(level_names, _MAX_LISTED_LEVELS)}, but has {len(label_names):,}."
        )
    return factor.rename_levels(label_names)


def move_level_first(factor: Column, reference: Column, allow_absent_level: bool) -> Column:
    """Evaluate `relevel(factor, reference)`."""
    level = reference.format_cell(0)
    level_list = format_list(map(format_string_literal, factor.levels), _MAX_LISTED_LEVELS, "or")
    if not reference.is_coded:
        raise UserError(f"The argument ref of relevel() must be a quoted level: {level_list}.")
    if level is None or (level not in factor.levels and not allow_absent_level):
        raise UserError(f"The reference level {quote_text(str(level))} is not one of {level_list}.")
    other_levels = [other_level for other_level in factor.levels if other_level != level]
    return replace(
        factor.reorder_levels([level, *other_levels]),
        kind=Kind.CATEGORY,
        level_codes=(),
        origin=factor.origin or ("" if has_chosen_order(factor) else ARBITRARY_ORDER),
    )
