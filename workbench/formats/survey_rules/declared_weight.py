"""The weight that a file declares, such as SPSS's WEIGHT BY."""

from dataclasses import replace

import numpy as np

from workbench.data.source import ImportIssue, Source
from workbench.errors import quote_text


def has_integer_weights(source: Source) -> bool:
    values = source.data[source.import_metadata.weight_column].values
    return not (np.abs(values - np.rint(values)) > 0).any()


def report_declared_weight(source: Source) -> Source:
    if not (name := source.import_metadata.weight_column):
        return source
    if has_integer_weights(source):
        usage = "frequency weights: each row counts as that many observations"
    else:
        usage = "sampling weights, since its values are not all integers"
    issue = ImportIssue(
        f"The file is weighted by {quote_text(name)}, so models start with it as {usage}."
    )
    return replace(source, issues=(issue, *source.issues))
