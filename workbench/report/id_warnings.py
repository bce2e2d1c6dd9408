"""The warnings about a fitted model that has an ID or a name as a predictor."""

from collections.abc import Iterator
from functools import partial

from workbench.language.formula import Formula
from workbench.language.tree import build_call
from workbench.project.project import Project
from workbench.project.view_settings.model import SummarySettings
from workbench.report.commands import UpdateProject
from workbench.report.fix_actions import create_formula_action
from workbench.report.items import Action, Note
from workbench.report.names import format_expression_name, quote_name
from workbench.report.page import Page
from workbench.stats.design.id_predictors import find_id_predictors
from workbench.stats.fit import FittedModel

_MIN_ROWS_PER_GROUP = 2


def create_numeric_confirmation(name: str) -> Action:
    """Return the action that stops the suggestions to treat column `name` as an ID or as codes."""

    def confirm_numeric(project: Project) -> Project:
        names = project.view_settings.get_group(SummarySettings).numeric_variables
        return project.update_settings(SummarySettings, numeric_variables=(*names, name))

    return Action("It is a number", UpdateProject(confirm_numeric))


def build_id_warnings(page: Page, fit: FittedModel) -> Iterator[Note]:
    for predictor in page.analysis.get_or_compute(
        ("id predictors", fit.source_fit), lambda: list(find_id_predictors(fit.model_frame))
    ):
        name, expression = predictor.column_name, predictor.expression
        actions = [
            create_formula_action(f"Remove {name}", partial(Formula.remove_column, name=name))
        ]
        if predictor.is_factor:
            explanation = (
                ", as an ID or a name does. A row that is alone in its level is fitted exactly, "
                "and adds nothing to the other estimates."
            )
        elif name in page.get_settings(SummarySettings).numeric_variables:
            continue
        else:
            explanation = (
                " and is named like an ID. An ID labels cases and measures nothing, so its slope "
                "has no meaning."
            )
            if predictor.distinct_count * _MIN_ROWS_PER_GROUP <= predictor.row_count:
                factor = build_call("factor", expression)
                actions.append(
                    create_formula_action(
                        "Treat as categorical",
                        partial(Formula.replace_variable, old=expression, new=factor),
                    )
                )
            actions.append(create_numeric_confirmation(name))
        title = quote_name(format_expression_name(fit.model_frame.data, expression))
        yield Note(
            f"{title} {predictor.describe_values()}{explanation}",
            "advice",
            "A predictor looks like an ID",
            actions,
        )
