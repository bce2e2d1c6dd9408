"""The records of the view settings. The rules in the docstring of `schema` apply."""

from typing import Annotated

from msgspec import Meta

from workbench.project import figure_options
from workbench.project.record import Record
from workbench.project.view_id import ViewId
from workbench.project.view_settings import base, check, compare, contents, explore, learn, model
from workbench.project.view_spec import ViewSpec
from workbench.stats.spec import Alternative

type _Colours = tuple[tuple[str, Annotated[str, Meta(pattern="^#[0-9a-fA-F]{6}$")]], ...]
type _Strings = tuple[str, ...]
type _StringMapping = frozendict[str, str]


class SettingsRecord(Record, frozen=True, tag_field="settings"):
    pass


class ExploreRecord(SettingsRecord, frozen=True, tag="explore"):
    variables: _Strings | None = None
    numeric_variable: str = ""
    x_variable: str = ""
    category_variable: str = ""
    column_variable: str = ""
    cell_statistic: explore.CellStatistic = explore.CellStatistic.COUNTS


class MapRecord(SettingsRecord, frozen=True, tag="map"):
    colour_variable: str = ""
    use_quantiles: bool = False


class PlotLayoutRecord(SettingsRecord, frozen=True, tag="plot layout"):
    x_variable: str = ""
    grouping: str | None = None
    group_values: _StringMapping = frozendict()


class FittedPlotRecord(SettingsRecord, frozen=True, tag="fitted plot"):
    facet_variable: str = ""
    held_values: _StringMapping = frozendict()


class CoefficientSelectionRecord(SettingsRecord, frozen=True, tag="coefficient selection"):
    coefficient: str = ""


class SummaryRecord(SettingsRecord, frozen=True, tag="summary"):
    use_r_layout: bool = False
    numeric_variables: _Strings = ()


class HypothesisRecord(SettingsRecord, frozen=True, tag="hypothesis"):
    left: str = ""
    right: str = ""


class EffectsRecord(SettingsRecord, frozen=True, tag="effects"):
    first_groups: _StringMapping = frozendict()
    second_groups: _StringMapping = frozendict()


class AverageComparisonRecord(SettingsRecord, frozen=True, tag="average comparison"):
    grouping: str = ""
    from_values: _StringMapping = frozendict()
    to_values: _StringMapping = frozendict()


class MeansRecord(SettingsRecord, frozen=True, tag="means"):
    grouping: str = ""


class PredictRecord(SettingsRecord, frozen=True, tag="predict"):
    input_type: model.PredictionInput = model.PredictionInput.VALUES
    values: _StringMapping = frozendict()
    case_weights: frozendict[str, float] = frozendict()


class ResidualRecord(SettingsRecord, frozen=True, tag="residuals"):
    predictor: str = ""


class ClassificationRecord(SettingsRecord, frozen=True, tag="classification"):
    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.5


class InfluenceRecord(SettingsRecord, frozen=True, tag="influence"):
    coefficient: str = ""


class ModelSelectionRecord(SettingsRecord, frozen=True, tag="model selection"):
    hidden_models: tuple[int, ...] = ()


class CommonRowsRecord(SettingsRecord, frozen=True, tag="common rows"):
    use_common_rows: bool = False


class RegressionTableRecord(SettingsRecord, frozen=True, tag="regression table"):
    hidden_models: tuple[int, ...] = ()
    title: str | None = None
    note: str = ""
    uncertainty: compare.Uncertainty = compare.Uncertainty.STANDARD_ERROR
    is_uncertainty_inline: bool = False
    digits: Annotated[int, Meta(ge=1, le=15)] = 3
    star_levels: tuple[float, ...] = (0.05, 0.01, 0.001)
    statistics: _Strings | None = None
    include_reference_rows: bool = False
    include_leading_zero: bool = True
    row_labels: _StringMapping = frozendict()
    row_order: _Strings = ()
    hidden_rows: _Strings = ()
    collapsed_rows: _Strings | None = None


class CoefficientPlotRecord(SettingsRecord, frozen=True, tag="coefficient plot"):
    hidden_models: tuple[int, ...] = ()
    hidden_terms: _Strings | None = None


class RowSelectionRecord(SettingsRecord, frozen=True, tag="row selection"):
    row: str = ""


class ValidationRecord(SettingsRecord, frozen=True, tag="validation"):
    method: compare.ValidationMethod = compare.ValidationMethod.FOLDS
    training_percent: float = 70


class TTestRecord(SettingsRecord, frozen=True, tag="t test"):
    alternatives: frozendict[str, Alternative] = frozendict()
    null_values: frozendict[str, float] = frozendict()


class SumsOfSquaresRecord(SettingsRecord, frozen=True, tag="sums of squares"):
    panel: learn.ResidualPanel | None = None
    central_percent: int = 50


class MatrixRecord(SettingsRecord, frozen=True, tag="matrix"):
    matrix: learn.Matrix = learn.Matrix.DESIGN


class SimulationRecord(SettingsRecord, frozen=True, tag="simulation"):
    seed: int = 42
    sample_size: Annotated[int, Meta(ge=1)] | None = None
    error_scale: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    spread_scale: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    second_predictor: str = ""
    correlation: Annotated[float, Meta(gt=-1, lt=1)] | None = None
    is_heteroskedastic: bool = False
    omits_second_predictor: bool = False


class ContentRecord(SettingsRecord, frozen=True, tag="content"):
    views: frozendict[str, ViewId] = frozendict()


type AnySettingsRecord = (
    ExploreRecord
    | MapRecord
    | PlotLayoutRecord
    | FittedPlotRecord
    | CoefficientSelectionRecord
    | SummaryRecord
    | HypothesisRecord
    | EffectsRecord
    | AverageComparisonRecord
    | MeansRecord
    | PredictRecord
    | ResidualRecord
    | ClassificationRecord
    | InfluenceRecord
    | ModelSelectionRecord
    | CommonRowsRecord
    | RegressionTableRecord
    | CoefficientPlotRecord
    | RowSelectionRecord
    | ValidationRecord
    | TTestRecord
    | SumsOfSquaresRecord
    | MatrixRecord
    | SimulationRecord
    | ContentRecord
)


class AxisOptionsRecord(Record, frozen=True):
    title: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    tick_format: figure_options.TickFormat = figure_options.TickFormat.NUMBER


class ExportOptionsRecord(Record, frozen=True):
    width: Annotated[float, Meta(gt=0)] = 6.0
    height: Annotated[float, Meta(gt=0)] = 4.0
    dpi: Annotated[int, Meta(gt=0)] = 300
    is_greyscale: bool = False


class FigureOptionsRecord(Record, frozen=True):
    title: str | None = None
    note: str | None = None
    x: AxisOptionsRecord = AxisOptionsRecord()
    y: AxisOptionsRecord = AxisOptionsRecord()
    hidden_elements: tuple[figure_options.FigureElement, ...] = ()
    colours: _Colours = ()
    label_variable: str = ""
    export: ExportOptionsRecord = ExportOptionsRecord()


class FigureSubjectRecord(Record, frozen=True):
    view: ViewId
    plot: str
    terms: _Strings = ()
    coefficients: _Strings = ()


class CustomFigureRecord(Record, frozen=True):
    subject: FigureSubjectRecord
    options: FigureOptionsRecord


class ViewSettingsRecord(Record, frozen=True):
    groups: tuple[AnySettingsRecord, ...] = ()
    plots: frozendict[ViewId, str] = frozendict()
    figures: tuple[CustomFigureRecord, ...] = ()
    group_colours: _Colours = ()


class ViewSpecRecord(Record, frozen=True):
    view: ViewId
    model_ids: tuple[int, ...] = ()
    settings: ViewSettingsRecord = ViewSettingsRecord()


SETTINGS_RECORD_TYPES: dict[type, type[Record]] = {
    explore.ExploreSettings: ExploreRecord,
    explore.MapSettings: MapRecord,
    model.PlotLayoutSettings: PlotLayoutRecord,
    model.FittedPlotSettings: FittedPlotRecord,
    model.CoefficientSelection: CoefficientSelectionRecord,
    model.SummarySettings: SummaryRecord,
    model.HypothesisSettings: HypothesisRecord,
    model.EffectsSettings: EffectsRecord,
    model.AverageComparisonSettings: AverageComparisonRecord,
    model.MeansSettings: MeansRecord,
    model.PredictSettings: PredictRecord,
    check.ResidualSettings: ResidualRecord,
    check.ClassificationSettings: ClassificationRecord,
    check.InfluenceSettings: InfluenceRecord,
    compare.ModelSelection: ModelSelectionRecord,
    compare.CommonRowsSettings: CommonRowsRecord,
    compare.RegressionTableSettings: RegressionTableRecord,
    compare.CoefficientPlotSettings: CoefficientPlotRecord,
    compare.RowSelection: RowSelectionRecord,
    compare.ValidationSettings: ValidationRecord,
    learn.TTestSettings: TTestRecord,
    learn.SumsOfSquaresSettings: SumsOfSquaresRecord,
    learn.MatrixSettings: MatrixRecord,
    learn.SimulationSettings: SimulationRecord,
    contents.ContentSettings: ContentRecord,
    figure_options.AxisOptions: AxisOptionsRecord,
    figure_options.ExportOptions: ExportOptionsRecord,
    figure_options.FigureOptions: FigureOptionsRecord,
    base.FigureSubject: FigureSubjectRecord,
    base.CustomFigure: CustomFigureRecord,
    base.ViewSettings: ViewSettingsRecord,
    ViewSpec: ViewSpecRecord,
}
