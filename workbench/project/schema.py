"""The schema of `project.json` in the current format. See docs/project-format.md.

Each record has the attributes of the class that it stores. The keys, types and defaults here, and
the values of the enums, are the file format: changing a class's default does not change what a
saved file means. To rename a field, keep its key with `msgspec.field(name=...)`. Any other change
to a released format needs a new FORMAT_VERSION and a function in `migrations`.
"""

from typing import Annotated

from msgspec import Meta

from workbench.data.steps.answers import ScoredType
from workbench.data.steps.categories import BinMethod
from workbench.data.steps.compute import TransformMethod
from workbench.data.steps.join import DuplicateKeyPolicy
from workbench.data.steps.scale import ScaleScore
from workbench.project.fitted_step import OutputType
from workbench.project.record import Record
from workbench.project.report_schema import ReportRecord
from workbench.project.settings_schema import ViewSettingsRecord
from workbench.stats.spec import Alternative, CovarianceType, WeightType

FORMAT_VERSION = 2

type _Strings = tuple[str, ...]
type _StringPairs = tuple[tuple[str, str], ...]


class ImportOptionsRecord(Record, frozen=True):
    table: str = ""
    encoding: str = ""
    separator: str = ""
    decimal: str = ""
    skip: int | None = None
    header: str = ""
    date_order: str = ""
    total_row: str = ""
    letter_case: str = ""
    short_rows: str = ""
    hidden_rows: str = ""
    uncalculated: str = ""
    dashes: str = ""
    century: str = ""
    missing: _Strings = ()
    not_missing: _Strings = ()
    as_text: _Strings = ()
    as_number: _Strings = ()


class ResolutionRecord(Record, frozen=True):
    label: str
    option: str
    values: _Strings
    is_applied: bool = False


class ImportIssueRecord(Record, frozen=True):
    message: str
    resolutions: tuple[ResolutionRecord, ...] = ()
    is_ambiguous: bool = False
    columns: _Strings = ()


class ConversionRecord(Record, frozen=True):
    name: str
    conversion_type: str
    details: _Strings = ()


class ImportMetadataRecord(Record, frozen=True):
    format: str = ""
    table: str = ""
    encoding: str = ""
    separator: str = ""
    decimal: str = "."
    skipped_line_count: int = 0
    column_names: _Strings = ()
    missing_markers: _Strings = ()
    conversions: tuple[ConversionRecord, ...] = ()
    container: str = ""
    weight_column: str = ""


class SourceRecord(Record, frozen=True):
    data: str  # the stem of the archive members that hold the dataset
    path: str = ""
    options: ImportOptionsRecord = ImportOptionsRecord()
    import_metadata: ImportMetadataRecord = ImportMetadataRecord()
    issues: tuple[ImportIssueRecord, ...] = ()
    digest: str = ""
    typed_cells: tuple[_Strings, ...] = ()


class RowFingerprintsRecord(Record, frozen=True):
    columns: _Strings = ()
    key_length: int = 0
    digests: str = ""
    row_count: int = 0
    duplicates: tuple[tuple[int, int, int], ...] = ()


class ModelRecord(Record, frozen=True):
    formula: str = ""
    name: str = ""
    references: _StringPairs = ()
    family: str = "gaussian"
    event: str = ""
    covariance_type: CovarianceType = CovarianceType.CLASSICAL
    cluster: str = ""
    weights: str = ""
    weight_type: WeightType = WeightType.SAMPLING
    has_converted_weights: bool = False
    excluded_rows: tuple[int, ...] = ()
    row_fingerprints: RowFingerprintsRecord | None = None
    tolerance: float = 1e-7
    hypotheses: str = ""


class StepRecord(Record, frozen=True, tag_field="step"):
    pass


class ComputeRecord(StepRecord, frozen=True, tag="compute"):
    name: str = ""
    expression: str = ""
    seed: int | None = None


class TransformRecord(StepRecord, frozen=True, tag="transform"):
    name: str = ""
    variable: str = ""
    method: TransformMethod = TransformMethod.RESCALE


class ScaleRecord(StepRecord, frozen=True, tag="scale"):
    name: str = ""
    items: _Strings = ()
    reversed_items: _Strings = ()
    min_response_count: int = 1
    score: ScaleScore = ScaleScore.MEAN
    lower_bound: float | None = None
    upper_bound: float | None = None
    item_ranges: tuple[tuple[str, float, float], ...] = ()
    uses_pooled_scoring: bool = False


class ScoreAnswersRecord(StepRecord, frozen=True, tag="score"):
    columns: _Strings = ()
    scores: tuple[tuple[str, float | None], ...] = ()
    result_type: ScoredType = ScoredType.NUMBERS
    suffix: str = ""
    name_prefixes: _StringPairs = ()


class SplitAnswersRecord(StepRecord, frozen=True, tag="split"):
    variable: str = ""
    separator: str = ""
    name_prefixes: _StringPairs = ()


class DummiesRecord(StepRecord, frozen=True, tag="dummies"):
    variable: str = ""
    name_prefixes: _StringPairs = ()


class BinRecord(StepRecord, frozen=True, tag="bin"):
    name: str = ""
    variable: str = ""
    method: BinMethod = BinMethod.QUANTILES
    bin_count: int = 3
    cuts: tuple[float, ...] = ()


class RecodeRecord(StepRecord, frozen=True, tag="recode"):
    name: str = ""
    variable: str = ""
    changes: _StringPairs = ()


class DefineRecord(StepRecord, frozen=True, tag="define"):
    variable: str = ""
    name: str = ""
    label: str = ""
    level_order: _Strings = ()
    missing_codes: _Strings = ()


class EditCellRecord(StepRecord, frozen=True, tag="edit"):
    variable: str = ""
    row_number: int = 1
    value: str = ""
    row_fingerprints: RowFingerprintsRecord | None = None


class EditTableRecord(StepRecord, frozen=True, tag="edit table"):
    rows: tuple[tuple[int, _StringPairs], ...] = ()
    added_rows: tuple[_StringPairs, ...] = ()
    added_columns: _Strings = ()
    row_fingerprints: RowFingerprintsRecord | None = None


class DropColumnsRecord(StepRecord, frozen=True, tag="drop"):
    columns: _Strings = ()


class FilterRecord(StepRecord, frozen=True, tag="filter"):
    expression: str = ""


class DistinctRecord(StepRecord, frozen=True, tag="distinct"):
    keys: _Strings = ()


class ExcludeRecord(StepRecord, frozen=True, tag="exclude"):
    row_numbers: tuple[int, ...] = ()
    row_fingerprints: RowFingerprintsRecord | None = None


class WiderRecord(StepRecord, frozen=True, tag="wider"):
    keys: _Strings = ()
    names_from: str = ""
    values: _Strings = ()
    name_prefixes: _StringPairs = ()


class LongerRecord(StepRecord, frozen=True, tag="longer"):
    columns: _Strings = ()
    names_to: str = "item"
    name: str = "value"


class TransposeRecord(StepRecord, frozen=True, tag="transpose"):
    columns: _Strings = ()
    names_from: str = ""
    names_to: str = "variable"


class JoinRecord(StepRecord, frozen=True, tag="join"):
    right_source: SourceRecord
    key: str = ""
    right_key: str = ""
    duplicate_key_policy: DuplicateKeyPolicy = DuplicateKeyPolicy.REFUSE
    is_inner_join: bool = False


class SaveFittedRecord(StepRecord, frozen=True, tag="fitted"):
    model: ModelRecord
    name: str = "fitted"
    output_type: OutputType = OutputType.FITTED


type AnyStepRecord = (
    ComputeRecord
    | TransformRecord
    | ScaleRecord
    | ScoreAnswersRecord
    | SplitAnswersRecord
    | DummiesRecord
    | BinRecord
    | RecodeRecord
    | DefineRecord
    | EditCellRecord
    | EditTableRecord
    | DropColumnsRecord
    | FilterRecord
    | DistinctRecord
    | ExcludeRecord
    | WiderRecord
    | LongerRecord
    | TransposeRecord
    | JoinRecord
    | SaveFittedRecord
)


class OptionsRecord(Record, frozen=True):
    confidence_level: float = 0.95
    alternative: Alternative = Alternative.TWO_SIDED
    fold_count: int | None = 10
    seed: int = 42
    digits: int = 4
    include_stars: bool = False


class ProjectRecord(Record, frozen=True):
    source: SourceRecord
    steps: tuple[AnyStepRecord, ...] = ()
    models: tuple[ModelRecord, ...] = (ModelRecord(),)
    active_model_id: int = 1
    options: OptionsRecord = OptionsRecord()
    view_settings: ViewSettingsRecord = ViewSettingsRecord()
    report: ReportRecord = ReportRecord()
    prediction_source: SourceRecord | None = None
    description: str = ""
    model_ids: tuple[Annotated[int, Meta(ge=1)], ...] = (1,)
    next_model_id: int = 2

    def __post_init__(self) -> None:
        if not len(self.models) == len(self.model_ids) == len(set(self.model_ids)):
            raise ValueError(
                f"model_ids={self.model_ids} must have one distinct id for each of "
                f"{len(self.models)} models"
            )
        if self.active_model_id not in self.model_ids:
            raise ValueError(
                f"active_model_id={self.active_model_id} is not in model_ids={self.model_ids}"
            )
        if self.next_model_id <= max(self.model_ids):
            raise ValueError(
                f"next_model_id={self.next_model_id} must exceed model_ids={self.model_ids}"
            )
