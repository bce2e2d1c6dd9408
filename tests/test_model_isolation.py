"""Only a model's own file, and the registry, names a family or an estimator's type."""

import ast

import pytest

from support import ROOT
from workbench.stats.estimators.registry import ESTIMATORS, FAMILIES

MODEL_PACKAGES = ("workbench.stats.estimators", "workbench.stats.families")
PUBLIC_NAMES = (
    "workbench.stats.estimators.registry",
    "workbench.stats.families.family.Family",
    "workbench.stats.families.links.Link",
)
DEFAULT_FAMILY_FILES = ("stats/spec.py", "project/schema.py")  # each declares the default's name
IDENTITY_ATTRIBUTES = {"family", "estimator", "distribution", "method_name", "function", "link"}
MODEL_NAMES = {
    text
    for estimator in ESTIMATORS
    for text in (
        estimator.family.name,
        estimator.family.display_name,
        estimator.family.distribution,
        estimator.family.scale_name,
        estimator.method_name,
    )
    if text
}


def find_violations(source):
    """Yield the code that imports a model's file, or uses or compares with a model's name."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.ImportFrom(module=str(module)):
                names = (f"{module}.{alias.name}" for alias in node.names)
                yield from (
                    name
                    for name in names
                    if name.startswith(MODEL_PACKAGES) and not name.startswith(PUBLIC_NAMES)
                )
            case ast.Constant(value=str(text)) if text in FAMILIES:
                yield text
            case ast.Compare():
                parts = list(ast.walk(node))
                if any(getattr(part, "attr", "") in IDENTITY_ATTRIBUTES for part in parts) and any(
                    isinstance(part, ast.Constant) and part.value in {*MODEL_NAMES, "lm", "glm"}
                    for part in parts
                ):
                    yield ast.unparse(node)


def test_no_module_outside_the_model_files_names_a_model():
    violations = [
        (name, violation)
        for path in (ROOT / "workbench").rglob("*.py")
        if not (name := path.relative_to(ROOT / "workbench").as_posix()).startswith(
            ("stats/estimators/", "stats/families/")
        )
        for violation in find_violations(path.read_text("utf-8"))
        if not (name in DEFAULT_FAMILY_FILES and violation == ESTIMATORS[0].family.name)
    ]
    assert not violations


@pytest.mark.parametrize(
    "source",
    [
        "spec.family == 'logit'",
        "fit.family.distribution in ('binomial',)",
        "fit.describe_r_model().function == 'glm'",
        "from workbench.stats.estimators.ordinal import OrdinalFit",
        "from workbench.stats.families import binomial",
        "from workbench.stats.families.links import LOGIT_LINK",
    ],
)
def test_each_kind_of_branch_is_detected(source):
    assert list(find_violations(source))
