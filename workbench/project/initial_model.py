"""The model with which work on a source starts."""

from workbench.data.source import Source
from workbench.stats.spec import ModelSpec, WeightType
lazy from workbench.formats.survey_rules.declared_weight import has_integer_weights


def create_initial_model(source: Source) -> ModelSpec:
    """Return a model with no formula, and with the weight that the file of `source` declares."""
    if not (name := source.import_metadata.weight_column):
        return ModelSpec()
    weight_type = WeightType.FREQUENCY if has_integer_weights(source) else WeightType.SAMPLING
    return ModelSpec(weights=name, weight_type=weight_type)
