"""Effects view: the fitted equation, per-group equations, and slopes by moderator value."""

from workbench.report.conditional_effects import (
    add_effect_condition_controls,
    describe_significance_regions,
    plot_marginal_effect,
)
from workbench.report.figure import Figure
from workbench.report.fitted_line_controls import add_layout_controls
from workbench.report.fitted_lines import plot_fitted_lines
from workbench.report.group_equations import add_group_equations
from workbench.report.model_plots import PlotLayout
from workbench.report.page import EmptyViewError, Page, Plot


def build_page(page: Page) -> None:
    page.require_fit()
    reference_grid = page.analysis.get_reference_grid()
    if not set(reference_grid.predictors) - reference_grid.aliased_predictors:
        raise EmptyViewError("The model has no predictors. Add a predictor to estimate its effect.")
    layouts: list[PlotLayout] = []
    held_values: dict[str, float] = {}

    def build_fitted_plot() -> Figure:
        layouts.append(add_layout_controls(page, reference_grid))
        return plot_fitted_lines(page, reference_grid, layouts[0])

    def build_effect_plot() -> Figure:
        layouts.append(add_layout_controls(page, reference_grid))
        held_values.update(add_effect_condition_controls(page, reference_grid, layouts[0]))
        return plot_marginal_effect(page, reference_grid, layouts[0], held_values)

    page.add_figures(
        Plot("fitted", "Fitted", build_fitted_plot),
        Plot("marginal-effect", "Marginal effect", build_effect_plot),
    )
    if layouts:
        add_group_equations(page, reference_grid, layouts[0])
        if text := describe_significance_regions(page, reference_grid, layouts[0], held_values):
            page.add_interpretation(text)
