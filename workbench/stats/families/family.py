"""A family: the kind of outcome, its distribution and link, and the words that describe them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from workbench.data.arrays import Floats
from workbench.data.column import Column
from workbench.stats.design.frame_builder import UnfitRows
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.outcome import EncodedOutcome
from workbench.stats.families.links import Link
from workbench.stats.solvers.least_squares import LeastSquaresSolution
from workbench.stats.solvers.separation import SeparationError
from workbench.stats.spec import ModelSpec, WeightType


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    name: str  # the value of --family and of `ModelSpec.family`
    display_name: str
    description: str  # one line, for the model builder
    distribution: str  # fits with equal distributions have comparable likelihoods and losses
    link: Link  # the interval of a prediction is symmetric on its scale
    # The labels of the per-row losses, by JSON key. The first loss is the primary one.
    loss_labels: frozendict[str, str]
    scale_name: str = ""  # the unit of the linear predictor, "log-odds"; "" if it is the outcome's
    ratio_name: str = ""  # the quantity that exp(coefficient) multiplies, "odds"; "" if none
    has_free_dispersion: bool = False  # if not, precision weights are counts

    @property
    def indefinite_name(self) -> str:
        """The name at the start of a sentence: "An ordered logit model"."""
        name = self.display_name.lower()
        return f"{'An' if name[0] in 'aeiou' else 'A'} {name} model"

    def get_display_name(self, has_event: bool) -> str:
        """Return the name for an outcome that is, or is not, coded as an event."""
        return self.display_name

    def resolve_weight_type(self, spec: ModelSpec) -> ModelSpec:
        """Return `spec` with the weight type that this family applies."""
        if self.has_free_dispersion or spec.weight_type != WeightType.PRECISION:
            return spec
        return replace(spec, weight_type=WeightType.FREQUENCY)

    @abstractmethod
    def is_suitable(self, column: Column) -> bool:
        """Return whether the model builder offers this family for the outcome `column`."""

    @abstractmethod
    def has_event(self, column: Column) -> bool:
        """Return whether the outcome `column` is coded as an indicator of one of its values."""

    @abstractmethod
    def encode_outcome(self, column: Column, spec: ModelSpec) -> EncodedOutcome:
        """Encode the outcome in the model's rows. Raise UserError if it is not accepted."""

    def find_unfit_rows(self, matrix: ModelMatrix, outcome: EncodedOutcome) -> list[UnfitRows]:
        """Return the rows that would make an estimate infinite."""
        return []


@dataclass(frozen=True, kw_only=True)
class MeanFamily(Family):
    """A family with one mean in each row, which is the inverse link of the linear predictor."""

    @abstractmethod
    def compute_losses(self, eta: Floats, y: Floats) -> dict[str, Floats]:
        """Return each row's losses, by the keys of `loss_labels`."""


@dataclass(frozen=True, kw_only=True)
class GlmFamily(MeanFamily):
    """A family that IRLS fits."""

    r_family: str  # the `family` argument of R's glm
    r_loss: str  # the primary loss as R code, in `test_y` and the mean `p`
    null_baseline: str  # the mean where eta is 0, as in "against a probability of 0.5"

    @abstractmethod
    def compute_working_values(self, eta: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """Return each row's working weight, working residual and log density, for a weight of 1."""

    @abstractmethod
    def compute_initial_eta(self, y: Floats, weights: Floats | None) -> Floats:
        """Return the link of R's `mustart`."""

    @abstractmethod
    def compute_reference_log_likelihoods(
        self, y: Floats, weights: Floats | None, has_intercept: bool
    ) -> tuple[float, float]:
        """Return the log-likelihoods of the model with no predictors and of the saturated one."""

    @abstractmethod
    def compute_separation_margins(self, eta_step: Floats, y: Floats) -> Floats:
        """Return `eta_step`, signed as `newton.is_diverging` requires."""

    @abstractmethod
    def build_separation_error(
        self, matrix: ModelMatrix, y: Floats, beta_step: Floats, solution: LeastSquaresSolution
    ) -> SeparationError: ...
