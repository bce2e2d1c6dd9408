"""Convert a Project to and from the records of `schema`."""

from collections.abc import Callable
from typing import Any

from workbench.data.dataset import Dataset
from workbench.data.row_fingerprints import RowFingerprints
from workbench.data.source import (
    Conversion,
    ImportIssue,
    ImportMetadata,
    ImportOptions,
    Resolution,
    Source,
)
from workbench.data.steps.answers import ScoreAnswers, SplitAnswers
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.compute import Compute, Dummies, Transform
from workbench.data.steps.join import Join
from workbench.data.steps.reshape import Longer, Wider
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.data.steps.scale import Scale
from workbench.data.steps.step import Step
from workbench.data.steps.transpose import Transpose
from workbench.language.formula import Formula, parse_formula
from workbench.project import schema
from workbench.project.fitted_step import SaveFitted
from workbench.project.project import Options, Project
from workbench.project.record import Record
from workbench.project.report_schema import REPORT_RECORD_TYPES
from workbench.project.settings_schema import SETTINGS_RECORD_TYPES
from workbench.project.table_edit_step import EditTable
from workbench.stats.spec import ModelSpec

RECORD_TYPES: dict[type, type[Record]] = {
    **SETTINGS_RECORD_TYPES,
    **REPORT_RECORD_TYPES,
    Project: schema.ProjectRecord,
    Options: schema.OptionsRecord,
    ModelSpec: schema.ModelRecord,
    Source: schema.SourceRecord,
    ImportOptions: schema.ImportOptionsRecord,
    ImportMetadata: schema.ImportMetadataRecord,
    Conversion: schema.ConversionRecord,
    ImportIssue: schema.ImportIssueRecord,
    Resolution: schema.ResolutionRecord,
    RowFingerprints: schema.RowFingerprintsRecord,
    Compute: schema.ComputeRecord,
    Transform: schema.TransformRecord,
    Scale: schema.ScaleRecord,
    Dummies: schema.DummiesRecord,
    Bin: schema.BinRecord,
    Recode: schema.RecodeRecord,
    Define: schema.DefineRecord,
    EditCell: schema.EditCellRecord,
    EditTable: schema.EditTableRecord,
    DropColumns: schema.DropColumnsRecord,
    ScoreAnswers: schema.ScoreAnswersRecord,
    SplitAnswers: schema.SplitAnswersRecord,
    Filter: schema.FilterRecord,
    Distinct: schema.DistinctRecord,
    Exclude: schema.ExcludeRecord,
    Wider: schema.WiderRecord,
    Longer: schema.LongerRecord,
    Transpose: schema.TransposeRecord,
    Join: schema.JoinRecord,
    SaveFitted: schema.SaveFittedRecord,
}
_VALUE_TYPES = {record_type: value_type for value_type, record_type in RECORD_TYPES.items()}
STEP_TYPES: dict[str, type[Step]] = {
    str(record_type.__struct_config__.tag): value_type
    for value_type, record_type in RECORD_TYPES.items()
    if issubclass(value_type, Step)
}


def to_record(value: Any, register_dataset: Callable[[Dataset], str]) -> Any:
    """`register_dataset` returns the stem of the archive members that will hold a dataset."""
    if isinstance(value, Dataset):
        return register_dataset(value)
    if isinstance(value, Formula):
        return value.text
    if isinstance(value, tuple):
        return tuple(to_record(item, register_dataset) for item in value)
    if record_type := RECORD_TYPES.get(type(value)):
        names = record_type.__struct_fields__
        return record_type(*(to_record(getattr(value, name), register_dataset) for name in names))
    return value


def from_record(record: Any, load_dataset: Callable[[str], Dataset]) -> Any:
    """The inverse of `to_record`. `load_dataset` takes a stem from `register_dataset`."""
    if isinstance(record, tuple):
        return tuple(from_record(item, load_dataset) for item in record)
    if not isinstance(record, Record):
        return record
    fields = {
        name: from_record(getattr(record, name), load_dataset) for name in record.__struct_fields__
    }
    if isinstance(record, schema.SourceRecord):
        fields["data"] = load_dataset(record.data)
    elif isinstance(record, schema.ModelRecord):
        fields["formula"] = parse_formula(record.formula)
    return _VALUE_TYPES[type(record)](**fields)
