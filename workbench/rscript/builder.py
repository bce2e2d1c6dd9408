"""The state of a script while its models and results are written."""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.r_syntax import format_r_column, format_r_value
from workbench.errors import UserError
from workbench.language.tree import deparse
from workbench.project.analysis import Analysis
from workbench.project.references import ModelId
from workbench.rscript.formatting import format_comment, format_indices
from workbench.stats.estimates import Estimates
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import RModel
from workbench.stats.r_model import RVariables

# Matches a variable that every version of R deparses as it is written.
_PLAIN_VARIABLE_PATTERN = re.compile(r"(?!.*\b\d{5})(?!.*\d\.)[\w.(),^ ]{1,50}", re.ASCII)


class NotReproducibleError(UserError):
    """The script has no correct code for a result. The message gives the reason."""


@dataclass(frozen=True, eq=False)
class ScriptModel:
    """A fitted model, and the R objects that belong to it."""

    name: str
    data_name: str
    fit: FittedModel

    @property
    def label(self) -> str:
        """The name of the original model, if this is a refit."""
        return self.name.partition("_")[0]

    @cached_property
    def r_model(self) -> RModel:
        return self.fit.describe_r_model()

    @cached_property
    def variables(self) -> RVariables:
        return RVariables(self.fit)

    def format_template(self, template: str, **values: str) -> str:
        return template.format(model=self.name, level="confidence_level", **values)

    @property
    def has_aliasing(self) -> bool:
        return bool(self.fit.solution.aliased.any())

    @property
    def has_r_weights(self) -> bool:
        """Frequency weights do not count, because R fits the repeated rows."""
        return bool(self.fit.spec.weights) and not self.fit.spec.has_frequency_weights

    @property
    def covariance(self) -> str:
        if self.fit.spec.is_robust:
            return f"{self.name}_vcov"
        template = self.r_model.covariance_template if self.has_aliasing else "vcov({model})"
        return self.format_template(template)

    @property
    def df(self) -> str:
        return format_r_value(self.fit.df_tests)

    @property
    def inference_arguments(self) -> str:
        return f"{self.covariance}, df = {self.df}"

    @property
    def outcome(self) -> str:
        return f"model.response(model.frame({self.name}))"

    def format_parameters(self, indices: Sequence[int]) -> str:
        """Format a subscript of `coefficient_rows`: the names if they are certain, or positions."""
        fit, texts = self.fit, []
        names = [parameter.name for parameter in fit.parameters]
        for index in indices:
            term = fit.design.columns[index][0].term if index < fit.design.column_count else ()
            if not (
                names[index].isascii()
                and "NA" not in names[index]
                and names.count(names[index]) == 1
                and all(
                    _PLAIN_VARIABLE_PATTERN.fullmatch(text := deparse(node))
                    and text == self.variables.format_node(node)
                    for node in term
                )
            ):
                return format_indices(map(self.r_model.parameter_indices.index, indices))
            texts.append(format_r_value(names[index]))
        return texts[0] if len(texts) == 1 else f"c({', '.join(texts)})"

    def format_combination(self, weights: Floats) -> str:
        """Format `weights` · θ in terms of `b`, which is the model's `coefficient_rows`."""
        summands = [
            f"{'-' if weights[index] < 0 else '+'} "
            f"{'' if abs(weights[index]) == 1 else f'{abs(weights[index]):.15g} * '}"
            f"b[{self.format_parameters([index])}, ]"
            for index in np.flatnonzero(weights).tolist()
            if self.fit.free_parameter_mask[index]
        ]
        return " ".join(summands).removeprefix("+ ") or "0 * b[1, ]"


class ScriptBuilder:
    """Collects the lines that follow the data section. `analysis.data` is the data frame `d`."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.lines: list[str] = []
        self.models: dict[ModelId, ScriptModel] = {}
        self.column_names: set[str] = set()  # those that `lines` read, besides the models' own
        self.needs_all_rows = False  # whether `lines` read rows that no model fits
        self.main_model_names: tuple[str, ...] = ()  # of the models that `cv_error` compares
        self._defined_keys: dict[Hashable, None] = {}

    def add_lines(self, *lines: str) -> None:
        self.lines += lines

    def add_comment(self, text: str) -> None:
        self.lines.append(format_comment(text))

    def is_defined(self, key: Hashable) -> bool:
        return key in self._defined_keys

    def register_key(self, key: Hashable) -> bool:
        """Return True on the first call with `key`, after which the caller writes its code."""
        is_new = key not in self._defined_keys
        self._defined_keys[key] = None
        return is_new

    def assign_number(self, category: str, key: Hashable) -> int:
        """Number the distinct keys of `category` from 1, in the order of their first use."""
        self.register_key((category, key))
        keys = [item for item in self._defined_keys if isinstance(item, tuple)]
        return [item for item in keys if item[0] == category].index((category, key)) + 1

    @contextmanager
    def replace_on_error(self, subject: str = "") -> Iterator[None]:
        """On a UserError, replace the lines that the block added by a comment with its message."""
        line_count, keys = len(self.lines), dict(self._defined_keys)
        column_names, needs_all_rows = set(self.column_names), self.needs_all_rows
        try:
            yield
        except UserError as error:
            del self.lines[line_count:]
            self._defined_keys = keys
            self.column_names, self.needs_all_rows = column_names, needs_all_rows
            self.add_comment(f"Not reproduced{subject and f': {subject}'}. {error}")

    def require_rows(self, model: ScriptModel) -> str:
        """Return the name of the data frame that holds the rows of `model`."""
        name = f"{model.name}_rows"
        if self.register_key(name):
            self.add_lines(
                f"{name} <- {model.data_name}[rownames(model.frame({model.name})), , drop = FALSE]"
                "  # the rows in use"
            )
        return name

    def require_column(self, name: str, frame: str) -> str:
        """Return the R code for the column `name` of `frame`, and keep it in the data file."""
        self.column_names.add(name)
        return format_r_column(name, frame)

    def mask_estimates(
        self, table: str, *blocks: Estimates, value_column: str = "estimate"
    ) -> None:
        """Set to NA what the workbench does not estimate in the R data frame `table`."""
        has_no_value = np.concatenate([np.isnan(block.value) for block in blocks])
        has_no_error = np.concatenate([np.isnan(block.se) for block in blocks]) & ~has_no_value
        if has_no_value.any():
            self.add_lines(
                f"{table}[{format_indices(np.flatnonzero(has_no_value).tolist())}, ] <- NA"
                "  # not estimable"
            )
        if has_no_error.any():
            self.add_lines(
                "# An estimate that rests on one cluster or row has no robust standard error.",
                f"{table}[{format_indices(np.flatnonzero(has_no_error).tolist())}, "
                f'names({table}) != "{value_column}"] <- NA',
            )
