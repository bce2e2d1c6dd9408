"""The specification of one model: formula, family, weights and covariance type."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum

from workbench.data.row_fingerprints import RowFingerprints
from workbench.errors import UserError
from workbench.language.formula import Formula
from workbench.language.tree import format_identifier, rename_variable

DEFAULT_FAMILY = "gaussian"
DEFAULT_TOLERANCE = 1e-7  # the default `tol` of R's lm, for detecting aliased columns


class CovarianceType(StrEnum):
    CLASSICAL = "classical"
    HC0 = "HC0"
    HC1 = "HC1"
    HC2 = "HC2"
    HC3 = "HC3"


class WeightType(StrEnum):
    SAMPLING = "sampling"
    PRECISION = "precision"  # the `weights` of R's lm
    FREQUENCY = "frequency"  # the number of observations that a row represents


class Alternative(StrEnum):
    TWO_SIDED = "two-sided"
    GREATER = "greater"
    LESS = "less"


@dataclass(frozen=True)
class ModelSpec:
    """Equal specs give equal fits, so equality ignores `name` and `hypotheses`."""

    formula: Formula = field(default_factory=Formula)
    name: str = field(default="", compare=False)
    references: tuple[tuple[str, str], ...] = ()  # (variable title, reference level) pairs
    family: str = DEFAULT_FAMILY  # the name of a family in the registry
    event: str = ""  # the outcome level coded as 1; "" selects yes, else the second level
    covariance_type: CovarianceType = CovarianceType.CLASSICAL
    cluster: str = ""  # the cluster variable; overrides `covariance_type`
    weights: str = ""
    weight_type: WeightType = WeightType.SAMPLING
    has_converted_weights: bool = False  # `weight_type` was PRECISION in a format-1 project
    excluded_rows: tuple[int, ...] = ()  # row numbers in the source file
    row_fingerprints: RowFingerprints | None = None  # of the excluded rows
    tolerance: float = DEFAULT_TOLERANCE
    hypotheses: str = field(default="", compare=False)  # unparsed text, one equation per line

    def __post_init__(self) -> None:
        if not 0 < self.tolerance < 1:
            raise UserError(
                f"The tolerance {self.tolerance:g} must be between 0 and 1, as in 1e-7."
            )

    @property
    def variable_names(self) -> tuple[str, ...]:
        """The name of every dataset column that the model reads."""
        return tuple(
            dict.fromkeys(filter(None, (*self.formula.column_names, self.weights, self.cluster)))
        )

    @property
    def effective_covariance_type(self) -> CovarianceType:
        """`covariance_type`, with HC1 for CLASSICAL, which is invalid, under sampling weights."""
        is_invalid = self.has_sampling_weights and self.covariance_type == CovarianceType.CLASSICAL
        return CovarianceType.HC1 if is_invalid else self.covariance_type

    @property
    def is_robust(self) -> bool:
        return bool(self.cluster) or self.effective_covariance_type != CovarianceType.CLASSICAL

    @property
    def has_frequency_weights(self) -> bool:
        return bool(self.weights) and self.weight_type == WeightType.FREQUENCY

    @property
    def has_sampling_weights(self) -> bool:
        return bool(self.weights) and self.weight_type == WeightType.SAMPLING

    def without_covariance(self) -> ModelSpec:
        """Return the spec with default standard errors, which has equal estimates on equal rows."""
        return replace(self, covariance_type=CovarianceType.CLASSICAL, cluster="")

    def with_reference(self, variable: str, level: str) -> ModelSpec:
        return replace(self, references=tuple({**dict(self.references), variable: level}.items()))

    def rename_variable(self, old_name: str, new_name: str) -> ModelSpec:
        def map_name(current_name: str) -> str:
            return new_name if current_name == old_name else current_name

        return replace(
            self,
            formula=self.formula.rewrite_expressions(
                lambda node: rename_variable(node, old_name, new_name)
            ),
            references=tuple((map_name(variable), level) for variable, level in self.references),
            cluster=map_name(self.cluster),
            weights=map_name(self.weights),
            hypotheses=self._rename_in_hypotheses(old_name, new_name),
        )

    def _rename_in_hypotheses(self, old_name: str, new_name: str) -> str:
        """Return `hypotheses` with the variable `old_name` replaced by `new_name`.

        A coefficient name is a variable name followed by a level with no separator, so the longest
        variable name that is a prefix of it is matched.
        """
        if old_name not in self.formula.column_names:
            return self.hypotheses
        name_variants = {
            "Intercept",
            *self.formula.column_names,
            *map(format_identifier, self.formula.column_names),
        }
        name_pattern = "|".join(map(re.escape, sorted(name_variants, key=len, reverse=True)))
        return re.sub(
            rf"(?<![\w.])(?:{name_pattern})(?![\w.]*\()",
            lambda match: (
                format_identifier(new_name)
                if match[0] in (old_name, format_identifier(old_name))
                else match[0]
            ),
            self.hypotheses,
        )
