"""Notes that give the cause of each coefficient that cannot be estimated."""

from collections.abc import Iterator

from workbench.errors import format_count, format_list
from workbench.report.interpretation import format_dependency
from workbench.report.items import Note
from workbench.report.names import format_term_name, quote_name
from workbench.stats.design.terms import BoundTerm
from workbench.stats.diagnostics.collinearity import find_empty_cells, find_linear_dependencies
from workbench.stats.fit import FittedModel

MAX_LISTED_DEPENDENCIES = 3
MAX_LISTED_CELLS = 4


def _create_note(text: str, coefficient_count: int) -> Note:
    title = f"{format_count(coefficient_count, 'coefficient')} cannot be estimated"
    return Note(text, "advice", title)


def _describe_empty_cells(fit: FittedModel, term: BoundTerm, cells: list[tuple[str, ...]]) -> str:
    data = fit.model_frame.data
    names = [quote_name(format_term_name(data, [variable])) for variable in term.term]
    cell_texts = (
        " with ".join(f"{name} = {level}" for name, level in zip(names, levels, strict=True))
        for levels in cells
    )
    return (
        f"No row has {format_list(cell_texts, MAX_LISTED_CELLS, 'or')}, so part of "
        f"{quote_name(format_term_name(data, term.term))} is NA and the rest is fitted without it. "
        "Merge levels, or remove the interaction."
    )


def build_aliasing_notes(fit: FittedModel) -> Iterator[Note]:
    """Yield a note for each interaction with empty cells, and one for the other aliased columns."""
    dependencies = find_linear_dependencies(fit)
    for term in dict.fromkeys([fit.design.columns[column][0] for column in dependencies]):
        columns = dependencies.keys() & fit.design.get_column_indices([term]).tolist()
        if len(cells := find_empty_cells(fit, term)) >= len(columns):
            yield _create_note(_describe_empty_cells(fit, term, cells), len(columns))
            for column in columns:
                del dependencies[column]
    if dependencies:
        equations = [
            format_dependency(fit, column, weights)
            for column, weights in list(dependencies.items())[:MAX_LISTED_DEPENDENCIES]
        ]
        unlisted_count = len(dependencies) - len(equations)
        suffix = (
            f" {unlisted_count:,} more are listed under Collinearity." if unlisted_count else ""
        )
        yield _create_note(
            f"{'; '.join(equations)}. A column that the earlier ones already make up adds "
            f"nothing, so it is NA and the rest is fitted without it.{suffix}",
            len(dependencies),
        )
