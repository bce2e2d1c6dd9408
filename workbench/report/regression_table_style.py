"""The options of a regression table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from workbench.project.references import RowKey
from workbench.project.view_settings.compare import Uncertainty
from workbench.report.numbers import NumberFormatter
from workbench.stats.spec import Alternative


@dataclass(frozen=True)
class RowLayout:
    include_reference_rows: bool = False
    labels: frozendict[RowKey, str] = frozendict()  # custom labels
    order: Sequence[RowKey] = ()
    hidden_keys: Sequence[RowKey] = ()
    collapsed_keys: Sequence[RowKey] = ()  # of the terms displayed as one Yes/No row


@dataclass(frozen=True)
class RegressionTableStyle:
    title: str = ""
    formatter: NumberFormatter = field(default_factory=NumberFormatter)
    level: float = 0.95
    alternative: Alternative = Alternative.TWO_SIDED
    uncertainty: Uncertainty = Uncertainty.STANDARD_ERROR
    is_uncertainty_inline: bool = False  # beside the estimate, instead of below it
    star_levels: tuple[float, ...] = ()
    statistics: Sequence[str] = ()  # see `model_statistics.list_statistic_options`
    layout: RowLayout = RowLayout()
    has_numbered_columns: bool = False  # if True, an unnamed model's header is "(2)"
