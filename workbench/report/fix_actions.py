"""The buttons for the fixes that an error suggests."""

from collections.abc import Callable
from functools import partial

from workbench.data.level_scores import ScoreLevels
from workbench.data.steps.rows import Filter
from workbench.errors import SuggestedFix, UserError
from workbench.language.formula import Formula
from workbench.language.tree import deparse
from workbench.project.project import Project
from workbench.report.commands import AddStep, UpdateProject
from workbench.report.items import Action
from workbench.stats import fixes
from workbench.stats.estimators.registry import get_family


def create_formula_action(label: str, transform: Callable[[Formula], Formula]) -> Action:
    return Action(
        label,
        UpdateProject(
            lambda project: project.update_model(formula=transform(project.model.formula))
        ),
    )


def create_model_action(label: str, **changes: object) -> Action:
    return Action(label, UpdateProject(lambda project: project.update_model(**changes)))


def build_suggested_fix_actions(error: UserError) -> list[Action]:
    return list(map(create_fix_action, error.suggested_fixes))


def create_fix_action(fix: SuggestedFix) -> Action:
    match fix:
        case fixes.ChangeFamily(family, has_event):
            name = get_family(family).get_display_name(has_event).lower()
            label = f"Use a {name}" if name.endswith(" model") else f"Use {name}"
            return create_model_action(label, family=family)
        case fixes.ChangeCovarianceType(covariance_type):
            return create_model_action(f"Use {covariance_type}", covariance_type=covariance_type)
        case fixes.ChangeWeightType(weight_type):
            return create_model_action(f"Use {weight_type} weights", weight_type=weight_type)
        case fixes.ChangeReference(title, level):
            return Action(
                f"Use {level}",
                UpdateProject(
                    lambda project: project.with_model(project.model.with_reference(title, level))
                ),
            )
        case fixes.ResetEvent(default_event):
            return create_model_action(f"Use {default_event}", event="")
        case fixes.ConvertOutcomeToNumber(conversion):
            return create_formula_action(
                "Treat it as a number", partial(Formula.with_outcome, outcome=conversion)
            )
        case fixes.RestoreIntercept():
            return create_formula_action(
                "Keep the intercept", partial(Formula.with_intercept, has_intercept=True)
            )
        case fixes.RemoveFormulaPart(part):
            return create_formula_action(
                f"Remove the {part}", partial(Formula.remove_part, part=part)
            )
        case fixes.RestoreExcludedRows():
            return create_model_action("Put them back", excluded_rows=(), row_fingerprints=None)
        case fixes.ReplaceExcludedRows(row_numbers, fingerprints, is_found_subset):
            label = "Exclude only the others" if is_found_subset else "Exclude the same row numbers"
            return create_model_action(
                label, excluded_rows=row_numbers, row_fingerprints=fingerprints
            )
        case fixes.FilterRows(requirement, condition):
            return Action(
                f"Keep the rows with {deparse(requirement, str)}",
                UpdateProject(partial(Project.with_step, step=Filter(deparse(condition)))),
            )
        case fixes.ChangeFoldCount(fold_count):
            return Action(
                f"Use {fold_count} folds",
                UpdateProject(partial(Project.with_options, fold_count=fold_count)),
            )
        case ScoreLevels(variable):
            return Action("Order and score…", AddStep("score", variable))
    raise TypeError(f"{type(fix).__name__} has no action")
