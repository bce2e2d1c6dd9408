"""The display names of a grouping and of its groups, and the keys of their table rows."""

from workbench.language.tree import Name
from workbench.project.references import RowKey
from workbench.report.coefficients import build_level_key
from workbench.report.names import format_variable_name
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid


def format_grouping_title(reference_grid: ReferenceGrid, grouping_name: str) -> str:
    """Return the label of the grouping's variable, or those of its dummies joined by " / "."""
    data = reference_grid.fit.model_frame.data
    predictors = reference_grid.grouping_predictors.get(grouping_name, ())
    names = [predictor.name for predictor in predictors] or [grouping_name]
    return " / ".join(format_variable_name(data, name) for name in names)


def format_group_labels(reference_grid: ReferenceGrid, grouping: Grouping) -> list[str]:
    """Return `grouping.labels`, which settings store, with variable labels in place of names."""
    data = reference_grid.fit.model_frame.data
    predictors = reference_grid.grouping_predictors.get(grouping.name, ())
    if len(predictors) > 1:
        return [
            format_variable_name(data, label) if any(values.values()) else label
            for label, values in zip(grouping.labels, grouping.predictor_values, strict=True)
        ]
    prefix, title = f"{grouping.name} = ", format_variable_name(data, grouping.name)
    return [
        f"{title} = {label.removeprefix(prefix)}" if label.startswith(prefix) else label
        for label in grouping.labels
    ]


def build_group_keys(reference_grid: ReferenceGrid, grouping: Grouping) -> list[RowKey]:
    """The values of a continuous predictor follow its mean, so their position identifies them."""
    if not (predictors := reference_grid.grouping_predictors.get(grouping.name)):
        return [""]
    term = [Name(predictors[0].name)]
    if len(predictors) > 1:
        return [
            build_level_key([Name(label)], "1") if any(values.values()) else ""
            for label, values in zip(grouping.labels, grouping.predictor_values, strict=True)
        ]
    if predictors[0].is_interval_valued:
        return [build_level_key(term, f"value {index}") for index in range(len(grouping.labels))]
    return [build_level_key(term, level) for level in predictors[0].levels]
