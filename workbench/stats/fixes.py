"""The corrections that an error about a model can suggest. `report.fix_actions` labels them."""

from dataclasses import dataclass

from workbench.data.row_fingerprints import RowFingerprints
from workbench.errors import SuggestedFix
from workbench.language.formula_parts import FormulaPart
from workbench.language.tree import Expr
from workbench.stats.spec import DEFAULT_FAMILY, CovarianceType, WeightType


@dataclass(frozen=True)
class ChangeFamily(SuggestedFix):
    family: str = DEFAULT_FAMILY
    has_event: bool = False  # see `Family.get_display_name`


@dataclass(frozen=True)
class ChangeCovarianceType(SuggestedFix):
    covariance_type: CovarianceType


@dataclass(frozen=True)
class ChangeWeightType(SuggestedFix):
    weight_type: WeightType


@dataclass(frozen=True)
class ChangeReference(SuggestedFix):
    variable_title: str
    level: str


@dataclass(frozen=True)
class ResetEvent(SuggestedFix):
    default_event: str


@dataclass(frozen=True)
class ConvertOutcomeToNumber(SuggestedFix):
    conversion: Expr


@dataclass(frozen=True)
class RestoreIntercept(SuggestedFix):
    pass


@dataclass(frozen=True)
class RemoveFormulaPart(SuggestedFix):
    part: FormulaPart


@dataclass(frozen=True)
class RestoreExcludedRows(SuggestedFix):
    pass


@dataclass(frozen=True)
class ReplaceExcludedRows(SuggestedFix):
    row_numbers: tuple[int, ...]
    row_fingerprints: RowFingerprints | None
    is_found_subset: bool  # the rows whose cases still exist, as opposed to the same row numbers


@dataclass(frozen=True)
class FilterRows(SuggestedFix):
    requirement: Expr
    condition: Expr  # `requirement`, or that its operand is missing


@dataclass(frozen=True)
class ChangeFoldCount(SuggestedFix):
    fold_count: int
