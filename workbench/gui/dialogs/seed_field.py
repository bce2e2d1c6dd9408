"""The seed of a Compute step, which applies while its expression calls a random function."""

import random
from collections.abc import Iterable
from typing import Any, override

from workbench.data.r_random import MAX_SEED
from workbench.data.random_calls import has_random_call
from workbench.data.steps.compute import Compute
from workbench.data.steps.step import Step
from workbench.errors import quote_text
from workbench.gui.dialogs.fields import Field, TextField, create_integer_parser

_MAX_SUGGESTED_SEED = 99_999


class SeedField(TextField):
    """Suggests another seed for each step, since two steps with one seed draw the same numbers."""

    def __init__(self, expression_field: Field) -> None:
        super().__init__("Seed", parser=create_integer_parser(-MAX_SEED, MAX_SEED))
        self._expression_field = expression_field
        self.setToolTip("The same seed draws the same numbers, so give each variable its own.")

    @property
    def is_used(self) -> bool:
        return has_random_call(self._expression_field.get_value())

    @override
    def get_value(self) -> Any:
        return super().get_value() if self.is_used else None

    @override
    def set_value(self, value: Any) -> None:
        super().set_value(random.randint(1, _MAX_SUGGESTED_SEED) if value is None else value)


def describe_shared_seed(step: Step, other_steps: Iterable[Step]) -> list[str]:
    if not (isinstance(step, Compute) and step.is_random):
        return []
    return [
        f"{quote_text(other.name)} also has the seed {step.seed}, so the two variables are not "
        "independent. Choose another seed."
        for other in other_steps
        if isinstance(other, Compute) and other.is_random and other.seed == step.seed
    ]
