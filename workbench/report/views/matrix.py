"""Matrices view: the intermediate matrices of b = (X′X)⁻¹X′y for the active model."""

from collections.abc import Callable

import numpy as np

from workbench.data.arrays import Floats
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.learn import Matrix, MatrixSettings
from workbench.report.descriptions import (
    describe_event,
    describe_inference_settings,
    format_column_name,
    format_outcome_name,
    join_sentences,
)
from workbench.report.estimability import describe_missing_errors
from workbench.report.matrices import build_matrix_table
from workbench.report.page import Page
from workbench.report.views.collinearity import build_dependency_table
from workbench.stats.diagnostics import matrices
from workbench.stats.spec import WeightType

_LABELS = {
    Matrix.OUTCOME: "y",
    Matrix.DESIGN: "X",
    Matrix.CROSSPRODUCT: "X′{w}X",
    Matrix.INVERSE_CROSSPRODUCT: "(X′{w}X)⁻¹",
    Matrix.OUTCOME_CROSSPRODUCT: "X′{w}y",
    Matrix.COEFFICIENTS: "b",
    Matrix.FITTED: "ŷ and e",
    Matrix.COVARIANCE: "Var(b)",
}
_WEIGHT_NOTES = {
    WeightType.PRECISION: "W holds the weights on its diagonal.",
    WeightType.SAMPLING: "W holds the sampling weights, rescaled to a mean of 1, on its diagonal.",
    WeightType.FREQUENCY: "W holds each row’s number of observations on its diagonal.",
}


def build_page(page: Page) -> None:
    fit = page.require_fit()
    model_frame, solution, titles = (
        fit.model_frame,
        fit.solution,
        [format_column_name(fit, j) for j in range(fit.design.column_count)],
    )
    w_symbol = "W" if fit.working_weights is not None else ""
    retained_titles = [titles[j] for j in solution.retained_columns.tolist()]
    is_iterative = not fit.estimator.has_closed_form
    aliasing_note = "Aliased columns are left out." if solution.aliased.any() else ""
    if is_iterative:
        weights_note = "W holds the working weights at the estimates."
    else:
        weights_note = _WEIGHT_NOTES[fit.spec.weight_type] if w_symbol else ""

    def add_row_matrix(
        title: str, column_titles: list[str], values: Floats | Callable[[slice], Floats], note: str
    ) -> None:
        page.add_items(
            build_matrix_table(
                title,
                model_frame.row_numbers,
                column_titles,
                values,
                note=note,
                corner_label="Row",
                key="matrix",
            )
        )

    def add_crossproduct() -> None:
        values = matrices.compute_crossproduct_matrix(fit)
        note = join_sentences(
            f"{'Weighted sums' if w_symbol else 'Sums'} of squares on the diagonal, and of "
            "products elsewhere.",
            weights_note,
        )
        page.add_items(
            build_matrix_table(f"X′{w_symbol}X", titles, titles, values, note=note, key="matrix")
        )

    def add_inverse_crossproduct() -> None:

        page.add_items(
            build_matrix_table(
                f"(X′{w_symbol}X)⁻¹",
                retained_titles,
                retained_titles,
                matrices.compute_inverse_crossproduct(fit),
                note=join_sentences(aliasing_note, weights_note),
                key="matrix",
            )
        )

    def add_covariance() -> None:
        note = join_sentences(
            "The square roots of the diagonal are the standard errors.",
            describe_inference_settings(fit),
            aliasing_note,
            describe_missing_errors(fit),
        )
        page.add_items(
            build_matrix_table(
                "Covariance of the coefficients",
                retained_titles,
                retained_titles,
                matrices.compute_coefficient_covariance(fit),
                note=note,
                key="matrix",
            )
        )

    estimator_title = (
        f"b, by {fit.estimator.method_name}"
        if is_iterative
        else f"b = (X′{w_symbol}X)⁻¹X′{w_symbol}y"
    )
    section_builders = {
        Matrix.OUTCOME: lambda: add_row_matrix(
            "y",
            [format_outcome_name(fit)],
            model_frame.y[:, None],
            join_sentences("The outcome in each row that the model uses.", describe_event(fit)),
        ),
        Matrix.DESIGN: lambda: add_row_matrix(
            f"X, {fit.row_count:,} × {len(titles):,}",
            titles,
            model_frame.matrix.to_dense,
            "One column for each coefficient.",
        ),
        Matrix.CROSSPRODUCT: add_crossproduct,
        Matrix.INVERSE_CROSSPRODUCT: add_inverse_crossproduct,
        Matrix.OUTCOME_CROSSPRODUCT: lambda: page.add_items(
            build_matrix_table(
                f"X′{w_symbol}y",
                titles,
                [format_outcome_name(fit)],
                matrices.compute_outcome_crossproduct(fit)[:, None],
                note=weights_note,
                key="matrix",
            )
        ),
        Matrix.COEFFICIENTS: lambda: page.add_items(
            build_matrix_table(
                estimator_title,
                titles,
                ["b"],
                np.where(solution.aliased, np.nan, fit.coefficients)[:, None],
                note=join_sentences(describe_event(fit), aliasing_note),
                key="matrix",
            )
        ),
        Matrix.FITTED: lambda: add_row_matrix(
            "Fitted values and residuals",
            ["y", "ŷ", "e = y − ŷ"],
            np.column_stack([model_frame.y, fit.fitted, fit.residuals]),
            describe_event(fit),
        ),
        Matrix.COVARIANCE: add_covariance,
    }
    if is_iterative:
        del section_builders[Matrix.OUTCOME_CROSSPRODUCT]
    section = page.add_choice_control(
        SettingKey(MatrixSettings, "matrix"),
        "Matrix",
        {matrix: _LABELS[matrix].format(w=w_symbol) for matrix in section_builders},
        Matrix.DESIGN,
    )
    with np.errstate(over="ignore", invalid="ignore"):  # products of extreme values show as ∞
        section_builders[section]()
    if is_iterative:
        page.add_note(
            f"{fit.family.indefinite_name} has no closed formula for b. These are the matrices "
            "of its last weighted step."
        )
    if solution.aliased.any():
        page.add_note(
            f"X′{w_symbol}X is singular: it has {len(titles):,} columns but rank {fit.rank:,}, so "
            "it has no inverse until these are dropped.",
            "advice",
        )
        page.add_items(build_dependency_table(fit))
