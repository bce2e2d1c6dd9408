"""Converts one vector of an R data frame to a column, according to its class and attributes."""

from dataclasses import replace

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import (
    Column,
    Kind,
    create_numeric_column,
    create_text_column,
    create_text_column_from_codes,
)
from workbench.data.source import Conversion, ImportIssue
from workbench.data.time_zones import normalize_zone_name
from workbench.errors import quote_text
from workbench.formats.common.geometry import build_shape_column, is_geographic_crs
from workbench.formats.common.labels import apply_declared_missing, apply_value_labels
from workbench.formats.common.markers import RestoredValues
from workbench.formats.r_files.r_objects import (
    INTEGER,
    LIST,
    LOGICAL,
    NA_INTEGER,
    REAL,
    STRING_VECTOR,
    RObject,
    get_attribute_values,
    get_classes,
    get_string_attribute,
)
from workbench.progress import report_progress

_MAX_EXACT_INTEGER = 2**53  # in a float64
_POSIXLT_FIELD_COUNT = 6  # sec, min, hour, mday, mon, year
_POSIXLT_EPOCH_YEAR = 70  # 1970, in years since 1900


def convert_atomic_vector(vector: RObject) -> Column | None:
    """Convert without regard to attributes. Return None for an unsupported type."""
    if vector.type == STRING_VECTOR:
        strings = vector.get_values()
        return create_text_column_from_codes(strings.codes, strings.dictionary)
    if vector.type == REAL:
        values = vector.get_values()
        # R's NA is a signalling NaN, on which numpy warns. Multiplication makes it a quiet NaN.
        return create_numeric_column(
            np.multiply(values, 1.0, out=values if values.flags.writeable else None)
        )
    if vector.type in (INTEGER, LOGICAL):
        values = vector.get_values()
        kind = Kind.LOGICAL if vector.type == LOGICAL else Kind.NUMBER
        return create_numeric_column(np.where(values == NA_INTEGER, np.nan, values), kind)
    return None


def convert_column(
    name: str, vector: RObject, row_count: int, issues: list[ImportIssue]
) -> Column | None:
    """Convert `vector` according to its R class, or return None. Appends to `issues`."""
    report_progress()
    classes = get_classes(vector)
    if "POSIXlt" in classes and vector.type == LIST:
        return _convert_posixlt(vector, row_count)
    if (
        vector.type not in (LOGICAL, INTEGER, REAL, STRING_VECTOR, LIST)
        or len(vector.value) != row_count
    ):
        return None
    if "sfc" in classes and vector.type == LIST:
        crs = vector.attributes.get("crs")
        wkt = ""
        if crs and crs.value[-1].type == STRING_VECTOR:
            wkt = crs.value[-1].get_values().tolist()[0] or ""
        is_geographic = "longlat" in wkt if wkt.startswith("+") else is_geographic_crs(wkt)
        rings_by_row = [_extract_rings(geometry) for geometry in vector.value]
        shapes, shape_issues = build_shape_column(rings_by_row, is_geographic)
        issues += shape_issues if shapes else []
        return shapes
    if "factor" in classes and vector.type == INTEGER:
        levels = [
            "<NA>" if level is None else level for level in get_string_attribute(vector, "levels")
        ]
        codes = np.where(vector.get_values() == NA_INTEGER, 0, vector.get_values()) - 1
        if row_count and not -1 <= codes.min() <= codes.max() < len(levels):
            raise ValueError(f"the factor {name} has codes outside 1 to {len(levels)}")
        if "ordered" in classes:
            origin = "ordered"
        else:
            origin = "contrasts" if "contrasts" in vector.attributes else ""
        return Column(Kind.CATEGORY, codes, origin=origin).rename_levels(levels)
    if "integer64" in classes and vector.type == REAL:
        integers = vector.get_values().view(np.int64)
        missing_mask = integers == np.iinfo(np.int64).min
        if (np.abs(integers[~missing_mask]) <= _MAX_EXACT_INTEGER).all():
            return create_numeric_column(np.where(missing_mask, np.nan, integers))
        issues.append(
            ImportIssue(
                f"{quote_text(name)} was read as text: its integers exceed double precision (2^53)."
            )
        )
        return create_text_column(
            None if is_missing else str(value)
            for value, is_missing in zip(integers.tolist(), missing_mask, strict=True)
        )
    if vector.type == LIST:
        scalars = [
            convert_atomic_vector(element)
            for element in vector.value
            if element.type in (INTEGER, REAL)
            and len(element.value) == 1
            and not element.attributes
        ]
        if len(scalars) != row_count:
            return None
        return create_numeric_column([scalar.values[0] for scalar in scalars if scalar])
    column = convert_atomic_vector(vector)
    if column is None or column.is_coded:
        return column
    if "POSIXct" in classes:
        zone_name = next(iter(get_string_attribute(vector, "tzone")), None)
        return replace(column, kind=Kind.TIME, time_zone=normalize_zone_name(zone_name))
    return replace(column, kind=Kind.DATE) if "Date" in classes else column


def _convert_posixlt(posixlt: RObject, row_count: int) -> Column | None:
    fields = [
        convert_atomic_vector(element)
        for element in posixlt.value[:_POSIXLT_FIELD_COUNT]
        if len(element.value) == row_count
    ]
    if len(fields) < _POSIXLT_FIELD_COUNT:
        return None
    second, minute, hour, day, month, year = (field.values for field in fields if field is not None)
    months = np.nan_to_num((year - _POSIXLT_EPOCH_YEAR) * 12 + month).astype(np.int64)
    days = months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + day - 1
    return create_numeric_column(((days * 24 + hour) * 60 + minute) * 60 + second, Kind.TIME)


def _extract_rings(geometry: RObject) -> list[Floats]:
    classes = get_classes(geometry)
    if "GEOMETRYCOLLECTION" in classes:
        return [ring for child in geometry.value for ring in _extract_rings(child)]
    if "MULTIPOLYGON" in classes:
        polygons = geometry.value
    else:
        polygons = [geometry] if "POLYGON" in classes else []
    return [
        np.asarray(ring.value, np.float64).reshape(int(ring.attributes["dim"].value[1]), -1).T
        for polygon in polygons
        for ring in polygon.value
        if isinstance(ring.value, np.ndarray) and len(ring.value)
    ]


def apply_attributes(
    name: str, column: Column, vector: RObject, restored: RestoredValues
) -> tuple[Column, list[Conversion]]:
    """Apply the label and missing-value attributes of `vector`, and list the R conversions."""
    column = replace(column, label=next(iter(get_string_attribute(vector, "label")), None) or "")
    if column.kind in (Kind.CATEGORY, Kind.SHAPE):
        has_na_level = None in get_string_attribute(vector, "levels")
        return column, [Conversion(name, "NA level")] if has_na_level else []
    codes = get_attribute_values(vector, "labels")
    label_texts = get_string_attribute(vector.attributes["labels"], "names") if codes else []
    missing_ranges = [(code, code) for code in get_attribute_values(vector, "na_values")]
    if len(bounds := get_attribute_values(vector, "na_range")) == 2:
        missing_ranges.append((bounds[0], bounds[1]))
    if label_texts or missing_ranges:
        labels = {code: text or "" for code, text in zip(codes, label_texts, strict=False)}
        column = apply_declared_missing(column, missing_ranges, labels, restored)
        return apply_value_labels(column, labels), [Conversion(name, "labels")]
    if "integer64" in get_classes(vector):
        return column, [Conversion(name, "integer64")]
    if vector.type == LIST or "dim" in vector.attributes or "difftime" in get_classes(vector):
        return column, [Conversion(name, "POSIXlt" if column.kind == Kind.TIME else "unclass")]
    return column, []
