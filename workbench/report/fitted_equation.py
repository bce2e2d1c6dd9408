"""The fitted equation as text."""

from collections.abc import Sequence

from workbench.report.descriptions import (
    format_event_name,
    format_outcome_name,
    format_scale_title,
)
from workbench.report.items import Note
from workbench.report.names import format_term_name, quote_name
from workbench.report.page import Page
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import ParameterRole

MAX_EQUATION_TERMS = 12
WRAPPED_TITLE_LENGTH = 44  # a term title of at least this length may wrap at its spaces


def format_right_side(
    page: Page, fit: FittedModel, coefficient_values: Sequence[float], titles: Sequence[str]
) -> str:
    summands = [
        f"{'−' if value < 0 else '+'}\u00a0"
        f"{page.formatter.format_number(abs(value)) if value else 0}"
        + f" {title}".rstrip().replace(" ", "\u00a0" if len(title) < WRAPPED_TITLE_LENGTH else " ")
        for value, title in list(zip(coefficient_values, titles, strict=True))[:MAX_EQUATION_TERMS]
    ]
    if len(coefficient_values) > MAX_EQUATION_TERMS:
        summands.append(f"+ … ({len(coefficient_values) - MAX_EQUATION_TERMS:,} more)")
    if fit.get_parameter_indices(ParameterRole.THRESHOLD):
        summands.append("−\u00a0threshold\u00a0j")
    text = " ".join(summands).removeprefix("+\u00a0")
    return text.replace("−\u00a0", "−", int(text.startswith("−")))


def format_left_side(fit: FittedModel) -> str:
    """An event is in parentheses, because it contains its own "="."""
    name = quote_name(format_outcome_name(fit))
    if fit.get_parameter_indices(ParameterRole.THRESHOLD):
        return f"{fit.family.scale_name}({name} > answer j) ="
    if fit.family.scale_name:
        return f"{fit.family.scale_name}({format_event_name(fit) or name}) ="
    return f"{format_scale_title(fit)} ="


def build_equation_note(page: Page, fit: FittedModel) -> Note:
    data = fit.model_frame.data
    columns = [
        index
        for index in fit.get_parameter_indices(ParameterRole.COEFFICIENT)
        if fit.free_parameter_mask[index]
    ]

    def format_title(column_index: int) -> str:
        term, levels = fit.design.columns[column_index]
        if term.is_numeric:
            return quote_name(format_term_name(data, term.term)) if term.variables else ""
        names = (quote_name(format_term_name(data, [node])) for node in term.term)
        return " × ".join(
            f"[{name} = {level}]" if variable.levels else name
            for name, variable, level in zip(names, term.variables, levels, strict=True)
        )

    right_side = format_right_side(
        page, fit, fit.coefficients[columns].tolist(), list(map(format_title, columns))
    )
    lines = [f"{format_left_side(fit)} {right_side}"]
    if not fit.estimable_mask[columns].all():
        lines.append(
            "Some columns are redundant, so other coefficients give the same fitted values."
        )
    return Note("\n".join(lines), "reading", "Fitted equation", key="equation")
