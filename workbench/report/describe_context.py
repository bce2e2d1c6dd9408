"""The variable selectors and weights that the Explore views share."""

from dataclasses import dataclass

import numpy as np

from workbench.data.column import Column
from workbench.data.dataset import Dataset
from workbench.errors import UserError, quote_text
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.explore import ExploreSettings
from workbench.report.names import format_variable_name, quote_name
from workbench.report.page import Page
from workbench.stats.descriptive.summaries import RowWeights

MAX_LEVELS = 200
MAX_DEFAULT_VARIABLES = 20


@dataclass(frozen=True)
class DescribeContext:
    """The page, data and weights that the views use. `weights_note` names the weights."""

    page: Page
    data: Dataset
    weights: RowWeights
    weights_note: str

    @property
    def has_weighted_counts(self) -> bool:
        """Whether a sum of weights differs from a number of observations."""
        return self.weights.values is not None and not self.weights.is_frequency

    @property
    def count_title(self) -> str:
        return "Count" if self.weights.is_frequency else "Rows"

    def format_name(self, name: str) -> str:
        return format_variable_name(self.data, name)

    def format_pair(self, name: str, group_name: str) -> str:
        return " by ".join(quote_name(self.format_name(other)) for other in (name, group_name))

    def get_variable_names(self, numeric: bool | None = None) -> list[str]:
        """Return the selectable variable names, with the model's variables first.

        `numeric=True` excludes coded columns, `False` sorts categorical columns first, and `None`
        accepts every column type except shapes.
        """
        ordered_names = dict.fromkeys(
            [
                *(
                    name
                    for name in self.page.project.model.formula.column_names
                    if name in self.data
                ),
                *self.data.names,
            ]
        )
        names = [
            name
            for name in ordered_names
            if self.data[name].shapes is None and not (numeric and self.data[name].is_coded)
        ]
        if not names:
            variable_type = "numeric" if numeric else "numeric or categorical"
            raise UserError(
                f"The data has no {variable_type} variable. This output requires at least one."
            )
        return (
            sorted(names, key=lambda name: not self.data[name].is_categorical)
            if numeric is False
            else names
        )

    def add_variable_control(
        self, field_name: str, label: str, numeric: bool | None = None, default_index: int = 0
    ) -> str:
        """Add a control that selects one variable, and return the selected name."""
        names = self.get_variable_names(numeric)
        name = self.page.add_choice_control(
            SettingKey(ExploreSettings, field_name),
            label,
            {name: self.format_name(name) for name in names},
            names[min(default_index, len(names) - 1)],
        )
        self.page.analysis.check_ambiguities_resolved([name])
        return name

    def add_variable_list_control(self, numeric: bool | None = None) -> list[str]:
        """Add a control that selects multiple variables, and return the selected names."""
        names = self.get_variable_names(numeric)
        model_variables = [
            name for name in self.page.project.model.formula.column_names if name in names
        ]
        return self.page.add_multiselect_control(
            SettingKey(ExploreSettings, "variables"),
            "Variables",
            {name: self.format_name(name) for name in names},
            model_variables if len(model_variables) > 1 else names[:MAX_DEFAULT_VARIABLES],
        )

    def get_observed_levels(self, factor: Column) -> list[str]:
        """Return the levels of `factor` that occur in a row with a positive weight."""
        weights = self.weights.values
        return factor.get_observed_levels(None if weights is None else np.flatnonzero(weights))

    def get_factor(self, name: str) -> Column:
        factor = self.data[name].as_factor()
        if len(levels := self.get_observed_levels(factor)) > MAX_LEVELS:
            raise UserError(
                f"{quote_text(self.format_name(name))} has {len(levels):,} distinct values, which "
                "exceeds the "
                "maximum of "
                f"{MAX_LEVELS} levels. Bin it first, or select another variable."
            )
        if not levels:
            raise UserError(
                f"{quote_text(self.format_name(name))} is missing in every row. Select another "
                "variable."
            )
        return factor.reorder_levels(levels)
