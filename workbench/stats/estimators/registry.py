"""The table of model types. A new family or estimator is its own file and one row here."""

from workbench.data.column import Column
from workbench.errors import UserError, format_list, quote_text, suggest_alternative
from workbench.language.formula_parts import FormulaPart
from workbench.stats.estimators import glm, ols, ordinal
from workbench.stats.families import binomial, gaussian
from workbench.stats.families.family import Family
from workbench.stats.fit import Estimator
from workbench.stats.fixes import ChangeFamily, RemoveFormulaPart
from workbench.stats.spec import ModelSpec

ESTIMATORS: tuple[Estimator, ...] = (
    ols.LeastSquaresEstimator(gaussian.GAUSSIAN),
    glm.GlmEstimator(binomial.LOGIT),
    glm.GlmEstimator(binomial.PROBIT),
    ordinal.OrdinalEstimator(ordinal.ORDERED_LOGIT),
)
FAMILIES = frozendict({estimator.family.name: estimator.family for estimator in ESTIMATORS})
_OR_HINT = "For “a or b”, write I(a | b)."
_UNSUPPORTED_PART_HINTS = frozendict(
    {
        FormulaPart.OFFSET: ["In a linear model, subtract it from the outcome: I(y - x) ~ z."],
        FormulaPart.RANDOM_TERMS: [_OR_HINT],
        FormulaPart.FIXED_EFFECTS: ["For one dummy per level, add the term factor(g).", _OR_HINT],
    }
)


def get_family(name: str) -> Family:
    if name not in FAMILIES:
        raise UserError(
            f"{quote_text(name)} is not a model family. {suggest_alternative(name, FAMILIES)}",
            suggested_fixes=[ChangeFamily()],
        )
    return FAMILIES[name]


def resolve_weight_type(spec: ModelSpec) -> ModelSpec:
    """Return `spec` with the weight type that its family applies, as in `FittedModel.spec`."""
    return FAMILIES[spec.family].resolve_weight_type(spec) if spec.family in FAMILIES else spec


def list_suitable_families(outcome_column: Column) -> list[Family]:
    return [family for family in FAMILIES.values() if family.is_suitable(outcome_column)]


def find_estimator(spec: ModelSpec) -> Estimator | None:
    """Return the first estimator of the family that supports every part of the formula."""
    parts = spec.formula.parts.format_parts()
    return next(
        (
            estimator
            for estimator in ESTIMATORS
            if estimator.family.name == spec.family and estimator.formula_parts.issuperset(parts)
        ),
        None,
    )


def select_estimator(spec: ModelSpec) -> Estimator:
    """Like `find_estimator`, but raise UserError if there is none."""
    if estimator := find_estimator(spec):
        return estimator
    family, parts = get_family(spec.family), spec.formula.parts.format_parts()
    parts_text = format_list(f"the {part} {quote_text(text)}" for part, text in parts.items())
    hints = dict.fromkeys(hint for part in parts for hint in _UNSUPPORTED_PART_HINTS.get(part, ()))
    raise UserError(
        " ".join([f"{family.indefinite_name} cannot be fitted with {parts_text}.", *hints]),
        suggested_fixes=map(RemoveFormulaPart, parts),
    )
