"""Converts typed cell texts with the type inference and checks of a text file.

The layout is known, so no row is taken for a header, a note or a total.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from workbench.data.dataset import create_dataset
from workbench.data.source import ImportMetadata, ImportOptions, Source
from workbench.formats.column_types.raw_columns import RawColumn, as_raw_column
from workbench.formats.column_types.type_inference import TypeInferrer
from workbench.formats.registry import apply_survey_rules

type CellTexts = Mapping[str, Sequence[str]]  # by column name


def _create_raw_column(texts: Sequence[str]) -> RawColumn:
    """Build the Arrow array from buffers, because `pa.array` imports pandas."""
    encoded_texts = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded_texts)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded_texts))]
    array = pa.Array.from_buffers(pa.string(), len(texts), buffers)
    return as_raw_column(pa.chunked_array([array]), "")


def infer_column_types(cell_texts: CellTexts, options: ImportOptions) -> Source:
    raw_columns = {name: _create_raw_column(texts) for name, texts in cell_texts.items()}
    inferrer = TypeInferrer(raw_columns, "", options)
    data = create_dataset(inferrer.convert_columns())
    metadata = ImportMetadata("text", conversions=tuple(inferrer.context.conversions))
    return Source(data, "", options, metadata, tuple(inferrer.context.issues))


def read_typed_table(cell_texts: CellTexts, options: ImportOptions, title: str) -> Source:
    """Return a source that has no file, and that keeps `cell_texts` for further edits."""
    return replace(
        apply_survey_rules(infer_column_types(cell_texts, options)),
        path=title,
        import_metadata=ImportMetadata(),
        typed_cells=tuple(map(tuple, cell_texts.values())),
    )
