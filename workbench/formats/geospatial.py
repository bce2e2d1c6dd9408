"""Readers for GeoJSON and shapefiles: an attribute table with a shape column."""

import codecs
import datetime
import json
import re
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
lazy import shapefile

from workbench.data.arrays import Floats
from workbench.data.column import Column, Kind, create_numeric_column, create_text_column
from workbench.data.dataset import create_dataset
from workbench.data.memory import require_memory
from workbench.data.source import ImportMetadata, ImportOptions, Source
from workbench.errors import UserError, quote_text
from workbench.formats.common.decoding import decode_strings
from workbench.formats.common.geometry import build_shape_column, is_geographic_crs
from workbench.formats.common.tables import assign_column_names
from workbench.progress import report_progress

_MEMORY_PER_GEOJSON_BYTE = 8
_MEMORY_PER_SHAPEFILE_BYTE = 10
_EPOCH_DATE = datetime.date(1970, 1, 1)


def _build_column(values: Sequence[Any]) -> Column | None:
    """Return None if `values` contains a list or an object."""
    types = {type(value) for value in values if value is not None}
    if types & {list, dict}:
        return None
    if types == {datetime.date}:
        days = [np.nan if date is None else (date - _EPOCH_DATE).days for date in values]
        return create_numeric_column(days, Kind.DATE)
    if types <= {int, float, bool}:
        return create_numeric_column(
            np.array(values, np.float64), Kind.LOGICAL if types == {bool} else Kind.NUMBER
        )
    return create_text_column(None if value in (None, "") else str(value) for value in values)


def _build_source(
    records: Sequence[Mapping[str, Any]],
    rings_by_row: Sequence[Sequence[Floats]],
    is_geographic: bool | None,
    format_name: str,
) -> Source:
    keys = dict.fromkeys(key for record in records for key in record)
    pairs = [(key, _build_column([record.get(key) for record in records])) for key in keys]
    shapes, shape_issues = build_shape_column(rings_by_row, is_geographic)
    columns, _, issues = assign_column_names(
        pairs if shapes is None else [*pairs, ("geometry", shapes)]
    )
    return Source(
        create_dataset(columns),
        import_metadata=ImportMetadata(format_name),
        issues=(*issues, *shape_issues),
    )


def _extract_rings(geometry: Mapping[str, Any] | None) -> list[Floats]:
    geometry_type = geometry and geometry.get("type")
    if geometry is None or geometry_type not in ("Polygon", "MultiPolygon", "GeometryCollection"):
        return []
    if geometry_type == "GeometryCollection":
        return [ring for child in geometry["geometries"] for ring in _extract_rings(child)]
    polygons = [geometry["coordinates"]] if geometry_type == "Polygon" else geometry["coordinates"]
    return [np.asarray(ring, np.float64) for polygon in polygons for ring in polygon]


def read_geojson(path: Path, options: ImportOptions) -> Source:
    require_memory(_MEMORY_PER_GEOJSON_BYTE * path.stat().st_size, "it")

    def check_cancellation(json_object: dict[str, Any]) -> dict[str, Any]:
        report_progress()
        return json_object

    try:
        document = json.loads(path.read_bytes(), object_hook=check_cancellation)
        if not isinstance(document, dict) or document.get("type") not in (
            "FeatureCollection",
            "Feature",
        ):
            raise UserError("it is JSON, but not a GeoJSON Feature or FeatureCollection.")
        features = document.get("features", [document])
        records = [
            {
                **({"id": feature["id"]} if "id" in feature else {}),
                **(feature.get("properties") or {}),
            }
            for feature in features
        ]
        rings_by_row = [_extract_rings(feature.get("geometry")) for feature in features]
        return _build_source(records, rings_by_row, None, "geojson")
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"it is truncated or is not valid GeoJSON ({error}).") from error


def read_shapefile(path: Path, options: ImportOptions) -> Source:
    sidecar_paths = {
        sibling.suffix.lower(): sibling
        for sibling in path.parent.iterdir()
        if sibling.stem == path.stem
    }
    if ".dbf" not in sidecar_paths:
        raise UserError(
            f"its attribute table, {quote_text(path.stem + '.dbf')}, is not in the same directory."
        )
    require_memory(_MEMORY_PER_SHAPEFILE_BYTE * path.stat().st_size, "it")
    try:
        with path.open("rb") as shp_file, sidecar_paths[".dbf"].open("rb") as dbf_file:
            # Latin-1 preserves the bytes, so the encoding can be detected from text fields alone.
            reader = shapefile.Reader(shp=shp_file, dbf=dbf_file, encoding="latin_1")
            rings_by_row = []
            for shape in reader.iterShapes():
                report_progress()
                is_polygon = shape is not None and "POLYGON" in shape.shapeTypeName
                rings_by_row.append(
                    np.split(np.array(shape.points), shape.parts[1:]) if is_polygon else []
                )
            raw_records: list[dict[str, Any]] = [
                record.as_dict() if record else {}
                for record in reader.iterRecords(deleted_as_None=True)
            ]
    except (shapefile.ShapefileException, struct.error, ValueError, LookupError) as error:
        raise UserError(f"it is truncated or damaged ({error}).") from error
    if len(raw_records) != len(rings_by_row):
        raise UserError(
            f"it has {len(rings_by_row):,} shapes, but its .dbf file has {len(raw_records):,} rows."
        )
    raw_strings = dict.fromkeys(
        value
        for record in raw_records
        for value in (*record, *record.values())
        if isinstance(value, str)
    )
    declared_encoding = _read_code_page(sidecar_paths[".cpg"]) if ".cpg" in sidecar_paths else ""
    strings, _, encoding_issues = decode_strings(
        [text.encode("latin_1") for text in raw_strings], options.encoding or declared_encoding
    )
    decoded = dict(zip(raw_strings, strings, strict=True))
    records = [
        {decoded[key]: decoded.get(value, value) for key, value in record.items()}
        for record in raw_records
    ]
    wkt = sidecar_paths[".prj"].read_text("latin_1") if ".prj" in sidecar_paths else ""
    source = _build_source(records, rings_by_row, is_geographic_crs(wkt), "shapefile")
    return replace(source, issues=(*source.issues, *encoding_issues))


def _read_code_page(path: Path) -> str:
    """Return the encoding that a .cpg file names, such as "1251" or "88592"; "" if unknown."""
    name = path.read_text("utf_8_sig", "ignore").strip()
    name = re.sub(r"(?i)^(?:ISO ?)?8859-?", "iso8859-", name)
    name = re.sub(r"(?i)^(?:ANSI|OEM|Windows)?[ -]?(?=\d)", "cp", name)
    try:
        return codecs.lookup(name).name
    except LookupError, ValueError:
        return ""
