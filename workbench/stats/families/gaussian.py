"""A numeric outcome with normal errors, or an event whose probability is linear."""

from dataclasses import dataclass
from typing import override

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column, Kind
from workbench.data.level_scores import ScoreLevels, find_level_scores
from workbench.errors import SuggestedFix
from workbench.language.tree import build_call, deparse, find_variable_names
from workbench.stats.design.outcome import (
    EncodedOutcome,
    OutcomeError,
    describe_outcome_values,
    encode_event,
    find_binary_levels,
)
from workbench.stats.families.family import MeanFamily
from workbench.stats.families.links import IDENTITY_LINK
from workbench.stats.fixes import ConvertOutcomeToNumber
from workbench.stats.spec import DEFAULT_FAMILY, ModelSpec


def _is_indicator(column: Column, levels: tuple[str, ...]) -> bool:
    """Numeric values other than 0 and 1 are used unchanged, even if there are only two."""
    return column.is_coded or column.kind == Kind.LOGICAL or levels == ("0", "1")


@dataclass(frozen=True, kw_only=True)
class GaussianFamily(MeanFamily):
    @override
    def get_display_name(self, has_event: bool) -> str:
        return "Linear probability model" if has_event else self.display_name

    @override
    def is_suitable(self, column: Column) -> bool:
        return not column.is_coded or bool(find_binary_levels(column))

    @override
    def has_event(self, column: Column) -> bool:
        levels = find_binary_levels(column)
        return bool(levels) and _is_indicator(column, levels)

    @override
    def encode_outcome(self, column: Column, spec: ModelSpec) -> EncodedOutcome:
        outcome, levels = spec.formula.outcome, find_binary_levels(column)
        assert outcome is not None
        if not _is_indicator(column, levels):
            return EncodedOutcome(column.values)
        if levels:
            return encode_event(column, levels, spec, outcome)
        name, conversion = find_variable_names(outcome)[0], build_call("as.numeric", outcome)
        if find_level_scores(column):
            advice = f"To convert it, use {deparse(conversion)}."
            fix: SuggestedFix = ConvertOutcomeToNumber(conversion)
        else:
            advice = "If they have an order, set it with Data ▸ Order and score answers."
            fix = ScoreLevels(name)
        raise OutcomeError(
            "For least squares, the outcome must be numeric or have two values. "
            f"{describe_outcome_values(column, outcome)}, which are text or categories. {advice}",
            suggested_fixes=[fix],
            variable=name,
        )

    @override
    def compute_losses(self, eta: Floats, y: Floats) -> dict[str, Floats]:
        return {"mse": np.square(y - eta)}


GAUSSIAN = GaussianFamily(
    name=DEFAULT_FAMILY,
    display_name="Least squares",
    description="The outcome’s mean is linear in the terms.",
    distribution="normal",
    link=IDENTITY_LINK,
    loss_labels=frozendict(mse="MSE"),
    has_free_dispersion=True,
)
