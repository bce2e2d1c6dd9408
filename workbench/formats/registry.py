"""Reader dispatch. A file's signature (leading bytes), not its extension, selects the reader."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench.data.source import ImportIssue, ImportOptions, Source
from workbench.data.source_files import compute_source_digest
from workbench.errors import UserError, quote_text
from workbench.formats.common.extensions import BINARY_EXTENSIONS
from workbench.progress import report_progress
lazy from workbench.formats import geospatial, parquet

# Lazy, so that start-up imports no reader and none of their dependencies.
lazy from workbench.formats.common import archives
lazy from workbench.formats.common.labels import convert_to_categories
lazy from workbench.formats.r_files import r_data
lazy from workbench.formats.statistical_packages import jamovi, readstat
lazy from workbench.formats.survey_rules.answer_columns import order_answer_scales
lazy from workbench.formats.survey_rules.declared_weight import report_declared_weight
lazy from workbench.formats.survey_rules.missing_codes import apply_missing_rules
lazy from workbench.formats.survey_rules.non_response_levels import handle_non_response_levels
lazy from workbench.formats.text_tables import excel, text

type _Reader = Callable[[Path, ImportOptions], Source]

_SIGNATURE_BYTES = 512
_MAX_CONTAINER_DEPTH = 2  # such as a .csv.gz in a .zip
# The first pattern that matches selects the format.
_FORMAT_SIGNATURES = {
    "compressed": rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",  # gzip, bzip2, xz, zstd
    "r": rb"RD[XAB][23]\r?\n|[XB]\n\0|A\r?\n[23]\r?\n\d{6}",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "spss": rb"\$FL[23]",
    "por": rb"(?s).{0,200}SPSS PORT FILE|.{456,480}S[\r\n]*P[\r\n]*S[\r\n]*SPORT",
    "sas": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB(RARY|V8)",
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "excel": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "shapefile": rb"\0\0\x27\x0a",
    "geojson": rb'(\xef\xbb\xbf)?\s*\{\s*"',
    "text": rb"",
}
_READSTAT_FORMATS = ("stata", "spss", "por", "sas", "xport")
# Each lambda defers the lazy import until its format is read.
_READERS: dict[str, _Reader] = {
    "r": lambda path, options: r_data.read_r_data(path, options),
    "jamovi": lambda path, options: jamovi.read_jamovi(path, options),
    "excel": lambda path, options: excel.read_workbook(path, options),
    "parquet": lambda path, options: parquet.read_parquet(path, options),
    "shapefile": lambda path, options: geospatial.read_shapefile(path, options),
    "geojson": lambda path, options: geospatial.read_geojson(path, options),
    "text": lambda path, options: text.read_text_file(path, options),
}
_UNSUPPORTED_FORMAT_MESSAGES = {
    rb"%PDF": "it is a PDF document, not a data file.",
    rb"(?i)\s*<(!doctype|html|\?xml)": (
        "it is a web page or XML, not a data file. Download it again."
    ),
    rb"version https://git-lfs": "it is a Git LFS pointer. Download the file that it references.",
    rb"\0{12}\xc2\xea\x81\x63": "it is a SAS catalogue of value labels. Open the .sas7bdat file "
    "beside "
    "it.",
    rb"\*\*COMPRESSED\*\*": "it is a SAS CPORT file, which only SAS reads. In SAS, export it as "
    ".xpt "
    "or "
    "CSV.",
    rb"(?s).{257}ustar": "it is a tar archive. Unpack it first.",
}
_UNIVERSAL_OPTIONS = ("table", "encoding", "missing", "not_missing", "as_text")


def read_file(path: Path, options: ImportOptions | None = None) -> Source:
    options = options or ImportOptions()
    report_progress(stage=f"Reading {path.name}")
    digest = compute_source_digest(path)  # first, so that a write during the read is a mismatch
    try:
        source = _dispatch_to_reader(path, options)
        options = replace(options, table=source.options.table or options.table)
        if not source.data.columns or not len(source.data):
            raise UserError("its table has no rows.")
        source = apply_survey_rules(replace(source, options=options))
    except OSError as error:
        raise UserError(
            f"Cannot open {quote_text(path.name)}: {error.strerror or error}."
        ) from error
    except UserError as error:
        error.args = (f"Cannot open {quote_text(path.name)}: {error}",)
        raise
    return replace(source, path=str(path.resolve()), digest=digest)


def apply_survey_rules(source: Source) -> Source:
    """Apply the rules for missing-value codes, weights and answer scales to a parsed table."""
    source = report_declared_weight(apply_missing_rules(source))
    if source.options.as_text and source.import_metadata.format not in ("text", "excel"):
        source = convert_to_categories(source, source.options.as_text)
    return handle_non_response_levels(order_answer_scales(source))


def _match_signature(signature: bytes) -> str:
    if not signature:
        raise UserError("it is empty.")
    for pattern, message in _UNSUPPORTED_FORMAT_MESSAGES.items():
        if re.match(pattern, signature):
            raise UserError(message)
    return next(
        name for name, pattern in _FORMAT_SIGNATURES.items() if re.match(pattern, signature)
    )


def _detect_format(path: Path) -> str:
    with path.open("rb") as file:
        format_name = _match_signature(file.read(_SIGNATURE_BYTES))
    if format_name == "compressed":
        with archives.open_decompressed(path) as read_bytes:
            # The R reader decompresses as it reads, with no temporary file.
            return "r" if _match_signature(read_bytes(_SIGNATURE_BYTES)) == "r" else format_name
    return _detect_zip_format(path) if format_name == "zip" else format_name


def _detect_zip_format(path: Path) -> str:
    """Distinguish the formats that are zip archives by their members."""
    members = set(archives.list_zip_members(path))
    if members & {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}:
        return "excel"
    has_manifest = members & {"manifest.json", "META-INF/MANIFEST.MF"}
    if path.suffix.lower() == ".jasp" or (has_manifest and "analyses.json" in members):
        raise UserError("it is a JASP file. In JASP, choose Export Data, and open the CSV file.")
    if members >= {"project.json", "data-1.parquet"}:
        raise UserError("it is a project, not a data file. Give it the extension .workbench.")
    return "jamovi" if members >= {"metadata.json", "data.bin"} else "zip"


def _read_container(path: Path, options: ImportOptions, format_name: str, depth: int) -> Source:
    if depth == _MAX_CONTAINER_DEPTH:
        raise UserError(f"it nests more than {_MAX_CONTAINER_DEPTH} archives. Unpack it first.")
    unpack = archives.read_zip_archive if format_name == "zip" else archives.read_compressed_file
    source = unpack(path, options, partial(_dispatch_to_reader, depth=depth + 1))
    return replace(source, import_metadata=replace(source.import_metadata, container=format_name))


def _dispatch_to_reader(path: Path, options: ImportOptions, depth: int = 0) -> Source:
    """`depth` is the number of archives that `path` was unpacked from."""
    format_name = _detect_format(path)
    if format_name in ("zip", "compressed"):
        return _read_container(path, options, format_name, depth)
    specified_options = [name for name, value in vars(options).items() if value or value == 0]
    text_only_options = [name for name in specified_options if name not in _UNIVERSAL_OPTIONS]
    if text_only_options and format_name not in ("text", "excel"):
        option_name = quote_text(text_only_options[0].replace("_", " "))
        raise UserError(f"the option {option_name} applies only to text files and spreadsheets.")
    if options.table and format_name not in ("r", "excel"):
        raise UserError(
            f"it contains only one table, so the table {quote_text(options.table)} cannot be "
            "selected."
        )
    if format_name in _READSTAT_FORMATS:
        return readstat.read_with_readstat(path, options, format_name)
    source = _READERS[format_name](path, options)
    if format_name == "text" and path.suffix.lower() in BINARY_EXTENSIONS:
        if len(source.data.columns) < 2:
            raise UserError(f"it is neither a valid {path.suffix} file nor delimited text.")
        issue = ImportIssue(
            f"{quote_text(path.name)} was read as delimited text: its content does not match the "
            f"extension {path.suffix}."
        )
        source = replace(source, issues=(issue, *source.issues))
    return source
