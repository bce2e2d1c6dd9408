"""The identifiers of the views. Their values are saved in projects and accepted by --content."""

from enum import StrEnum


class ViewId(StrEnum):
    VARIABLES = "variables"
    FREQUENCIES = "frequencies"
    TABLE_BY_GROUP = "table-by-group"
    CROSS_TABLE = "cross-table"
    CORRELATIONS = "correlations"
    MISSING = "missing"
    MAP = "map"

    SUMMARY = "summary"
    TESTS = "tests"
    EFFECTS = "effects"
    AVERAGE_EFFECTS = "average-effects"
    MEANS = "means"
    PREDICT = "predict"
    STANDARDIZED = "standardized"

    RESIDUALS = "residuals"
    INFLUENCE = "influence"
    COLLINEARITY = "collinearity"
    CLASSIFICATION = "classification"

    REGRESSION_TABLE = "regression-table"
    COEFFICIENT_PLOT = "coefficient-plot"
    NESTED_TESTS = "nested-tests"
    CROSS_VALIDATION = "cross-validation"

    INTERPRETATIONS = "interpretations"
    DUMMY_CODING = "dummy-coding"
    T_TEST = "t-test"
    SUMS_OF_SQUARES = "sums-of-squares"
    OVERFITTING = "overfitting"
    MATRICES = "matrices"
    SIMULATION = "simulation"

    DATA_STEPS = "data-steps"
    R_SCRIPT = "r-script"
