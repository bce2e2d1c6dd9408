"""The step that saves a model's fitted values or residuals as a column."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self, override

import numpy as np

from workbench.data.column import create_numeric_column
from workbench.data.dataset import Dataset
from workbench.data.r_syntax import format_r_column
from workbench.data.steps.step import LevelRenames, Step
from workbench.errors import format_count
from workbench.project.case_tracking import anchor_model_rows, follow_model_cases
from workbench.project.model_levels import rename_model_levels
from workbench.stats.fitting import fit_model
from workbench.stats.r_model import generate_r_fit_lines
from workbench.stats.spec import ModelSpec


class OutputType(StrEnum):
    FITTED = "fitted"
    RESIDUALS = "residuals"


@dataclass(frozen=True)
class SaveFitted(Step):
    """Stores a copy of the model, so later changes to the original do not affect the column."""

    model: ModelSpec
    name: str = "fitted"
    output_type: OutputType = OutputType.FITTED

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        fit = fit_model(data, self.model)
        values = np.full(len(data), np.nan)
        values[fit.model_frame.rows] = (
            fit.residuals if self.output_type == OutputType.RESIDUALS else fit.fitted
        )
        return data.with_columns({self.name: create_numeric_column(values)})

    @override
    def describe(self) -> str:
        output_label = "residuals" if self.output_type == OutputType.RESIDUALS else "fitted values"
        return f"Save the {output_label} of {self.model.formula.text} as {self.name}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        r_expression = (
            'residuals(saved, type = "response")'
            if self.output_type == OutputType.RESIDUALS
            else "fitted(saved)"
        )
        return [
            *generate_r_fit_lines(fit_model(data, self.model), "saved"),
            f"{format_r_column(self.name)} <- unname({r_expression}[rownames(d)])",
        ]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        missing_count = int(after[self.name].missing_mask.sum())
        if not missing_count:
            return []
        return [
            f"It is missing in the {format_count(missing_count, 'row')} that the model leaves out."
        ]

    @override
    def with_row_fingerprints(self, data: Dataset) -> Self:
        return replace(self, model=anchor_model_rows(self.model, data))

    @override
    def follow_cases(self, data: Dataset) -> Self:
        return replace(self, model=follow_model_cases(self.model, data))

    @property
    @override
    def has_row_fingerprints(self) -> bool:
        return self.model.row_fingerprints is not None

    @override
    def rename_levels(self, variable: str, renames: LevelRenames) -> Self:
        return replace(self, model=rename_model_levels(self.model, variable, renames, renames))

    @override
    def get_input_columns(self) -> tuple[str, ...]:
        return self.model.variable_names

    @override
    def rename_variable(self, old: str, new: str) -> Self:
        return replace(
            super().rename_variable(old, new), model=self.model.rename_variable(old, new)
        )
