"""The plots of the Simulation view."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.report.coefficients import format_parameter_name, get_coefficient_key
from workbench.report.figure import (
    Axis,
    Bars,
    Figure,
    Layer,
    Line,
    Panel,
    Points,
    Range,
    ReferenceLine,
    add_jitter,
    build_segments,
)
from workbench.report.names import format_expression_name
from workbench.report.numbers import format_percent, format_significant
from workbench.report.page import Plot
from workbench.report.simulation_controls import format_input_name
from workbench.stats.estimates import compute_t_density
from workbench.stats.simulation.population import ModelInput
from workbench.stats.simulation.replicates import REPLICATE_COUNT, Replicates
from workbench.stats.simulation.sample_design import SampleDesign
from workbench.stats.spec import CovarianceType

_LINE_COUNT = 30
_INTERVAL_COUNT = 100
_MAX_POINT_COUNT = 200
_STRAIGHT_LINE_TOLERANCE = 1e-9  # second differences, relative to the range
_MAX_SEGMENT_COUNT = 40
_BIN_COUNT = 30
_CURVE_POINT_COUNT = 161
_HALF_RANGE_IN_SDS = 4.0
_MAX_RANGE_FACTOR = 4  # an axis keeps its range until the plot's content is this much narrower
_MAX_T_STATISTIC = 6.0  # distance from the median, beyond which the histogram is cut
_OUTCOME_RANGE_IN_SDS = 2.5
_SAMPLE_COLOUR, _MISS_COLOUR = 0, 2


@dataclass(frozen=True, eq=False)
class _Curve:
    """The population's mean outcome along one input."""

    axis: Axis
    x: Floats
    y: Floats
    design_rows: Floats
    row_x: Floats  # the position of each row of the sample


def _build_curve(design: SampleDesign, axis_input: ModelInput) -> _Curve:
    grid, design_rows = design.build_curve_rows(axis_input)
    title, values = (
        format_input_name(design.population, axis_input),
        design.input_columns[axis_input].values,
    )
    y = design_rows @ design.population.fit.coefficients
    if axis_input.is_continuous:
        return _Curve(Axis.from_column(title, grid), grid.values, y, design_rows, values)
    levels = [grid.format_cell(index) or "NA" for index in range(len(grid))]
    positions = np.searchsorted(grid.values, values).astype(float)
    return _Curve(
        Axis.from_levels(title, levels), np.arange(len(grid) * 1.0), y, design_rows, positions
    )


def _compute_limits(*arrays: Floats) -> Range:
    values = np.concatenate([array.ravel() for array in arrays])
    return Axis().compute_range([np.nanmin(values), np.nanmax(values)])


def _build_thin_lines(x: Floats, lines: Floats) -> Line:
    """`lines` is (line count, len(`x`)). A straight line is one segment, which paints faster."""
    curvature = np.abs(np.diff(lines, 2)).max(initial=0)
    if curvature <= _STRAIGHT_LINE_TOLERANCE * np.ptp(lines):
        x, lines = x[[0, -1]], lines[:, [0, -1]]
    starts, ends = np.tile(x[:-1], len(lines)), np.tile(x[1:], len(lines))
    return build_segments(
        starts, lines[:, :-1].ravel(), ends, lines[:, 1:].ravel(), _SAMPLE_COLOUR, 0.8
    )


def _build_histogram(values: Floats, limits: Range | None = None) -> Bars:
    counts, edges = np.histogram(values, _BIN_COUNT, limits)
    densities = counts / len(values) / np.diff(edges)
    return Bars(edges[:-1], edges[1:], np.zeros(_BIN_COUNT), densities, _SAMPLE_COLOUR)


@dataclass(frozen=True, eq=False)
class SimulationPlots:
    replicates: Replicates
    baseline: SampleDesign  # with no slider moved; it sets the axis ranges, so that changes show
    covariance_type: CovarianceType
    confidence_level: float

    def list_plots(self) -> list[Plot]:
        population = self.baseline.population
        keys = (get_coefficient_key(population.fit, population.column_index),)
        plots = [
            Plot("distribution", "Sampling distribution", self._build_distribution, keys),
            Plot("t", "t statistics", self._build_t_statistics, keys),
            Plot("intervals", f"{_INTERVAL_COUNT} intervals", self._build_intervals, keys),
            Plot("scatter", "Residual against error", self._build_residual_scatter),
        ]
        if inputs := population.coefficient_inputs:
            plots.insert(
                0, Plot("lines", "Fitted lines", partial(self._build_lines, inputs[0]), keys)
            )
            build_errors = partial(self._build_error_panels, inputs[0])
            plots.insert(-1, Plot("errors", "Errors and residuals", build_errors, keys))
        return plots

    @property
    def _coefficient_title(self) -> str:
        population = self.baseline.population
        return f"Coefficient: {format_parameter_name(population.fit, population.column_index)}"

    @property
    def _outcome_name(self) -> str:
        fit = self.baseline.population.fit
        assert fit.spec.formula.outcome is not None
        return format_expression_name(fit.model_frame.data, fit.spec.formula.outcome)

    def _select_rows(self, max_count: int) -> tuple[Ints, str]:
        """Return evenly spaced rows of the first sample, and the phrase that describes them."""
        row_count = len(self.replicates.first_errors)
        rows = np.linspace(0, row_count - 1, min(row_count, max_count)).astype(np.intp)
        prefix = f"{max_count} rows of " if row_count > max_count else ""
        return rows, f"{prefix}the first simulated sample"

    def _describe_adjustment(self) -> str:
        if len(self.baseline.population.inputs) == 1:
            return ""
        return " The other predictors are averaged out."

    def _build_lines(self, axis_input: ModelInput) -> Figure:
        curve = _build_curve(self.replicates.design, axis_input)
        baseline = _build_curve(self.baseline, axis_input)
        lines = self.replicates.compute_predictions(curve.design_rows, _LINE_COUNT).T
        rows, row_phrase = self._select_rows(_MAX_POINT_COUNT)
        x = curve.row_x[rows]
        y = np.interp(x, curve.x, curve.y) + self.replicates.first_errors[rows]
        margin = (
            _OUTCOME_RANGE_IN_SDS * self.baseline.error_sd / np.median(self.baseline.root_weights)
        )
        x_axis = curve.axis
        if axis_input.is_continuous:
            x_axis = replace(x_axis, limits=_compute_limits(curve.x, baseline.x))
        else:
            x = add_jitter(x, spacing=0.6)
        fitted_lines = _build_thin_lines(curve.x, lines)
        return Figure(
            f"Fitted lines of {_LINE_COUNT} samples",
            x_axis,
            Axis(
                self._outcome_name,
                limits=_compute_limits(y, lines, curve.y, baseline.y - margin, baseline.y + margin),
            ),
            [Points(x, y, "muted"), fitted_lines, Line(curve.x, curve.y, _MISS_COLOUR, width=2.6)],
            f"The thick line is the population, and each thin line is one sample’s fit. Points are "
            f"{row_phrase}.{self._describe_adjustment()}",
        )

    def _compute_estimate_limits(self, *arrays: Floats) -> Range:
        true_value = self.baseline.population.true_value
        baseline_se = self.baseline.error_sd * float(np.linalg.norm(self.baseline.contrast))
        sd = float(self.replicates.estimates[self.covariance_type].value.std())
        half_range = _HALF_RANGE_IN_SDS * min(baseline_se, _MAX_RANGE_FACTOR * sd)
        return _compute_limits(true_value + np.array([-half_range, half_range]), *arrays)

    def _build_distribution(self) -> Figure:
        estimates = self.replicates.estimates[self.covariance_type]
        true_value, mean_se = self.baseline.population.true_value, float(estimates.se.mean())
        t = np.linspace(-_HALF_RANGE_IN_SDS, _HALF_RANGE_IN_SDS, _CURVE_POINT_COUNT)
        x = true_value + mean_se * t
        return Figure(
            f"Estimates of {REPLICATE_COUNT:,} samples",
            Axis(self._coefficient_title, limits=self._compute_estimate_limits(x, estimates.value)),
            Axis("Density"),
            [
                _build_histogram(estimates.value),
                Line(x, compute_t_density(t, estimates.df) / mean_se, _MISS_COLOUR),
                ReferenceLine(x=true_value),
            ],
            f"Bars are the simulated estimates. The curve is t({estimates.df:,.0f}), centred on "
            "the "
            f"true value (dashed) and scaled by the mean {self.covariance_type} standard error.",
        )

    def _build_t_statistics(self) -> Figure:
        estimates = self.replicates.estimates[self.covariance_type]
        statistics = estimates.compute_statistic(self.baseline.population.true_value)
        median = float(np.median(statistics))
        lower = max(float(statistics.min()), median - _MAX_T_STATISTIC)
        upper = min(float(statistics.max()), median + _MAX_T_STATISTIC)
        t = np.linspace(-_HALF_RANGE_IN_SDS, _HALF_RANGE_IN_SDS, _CURVE_POINT_COUNT)
        hidden_count = np.count_nonzero((statistics < lower) | (statistics > upper))
        return Figure(
            f"t statistics of {REPLICATE_COUNT:,} samples",
            Axis("(estimate − true value) / standard error"),
            Axis("Density"),
            [
                _build_histogram(statistics, (lower, upper)),
                Line(t, compute_t_density(t, estimates.df), _MISS_COLOUR),
            ],
            f"Bars are the simulated statistics, with {self.covariance_type} standard errors. "
            "Tests "
            f"and intervals assume the curve, t({estimates.df:,.0f})."
            + (f" The bars leave out the {hidden_count} most extreme." if hidden_count else ""),
        )

    def _build_intervals(self) -> Figure:
        estimates, level = self.replicates.estimates[self.covariance_type], self.confidence_level
        lower, upper = (
            bounds[:_INTERVAL_COUNT] for bounds in estimates.compute_confidence_interval(level)
        )
        covers = self.replicates.find_covering_intervals(self.covariance_type, level)
        covers, y = covers[:_INTERVAL_COUNT], np.arange(1.0, _INTERVAL_COUNT + 1)
        miss_count = np.count_nonzero(~covers)
        return Figure(
            f"{miss_count} of {_INTERVAL_COUNT} intervals "
            f"{'misses' if miss_count == 1 else 'miss'}",
            Axis(self._coefficient_title, limits=self._compute_estimate_limits(lower, upper)),
            Axis("Sample"),
            [
                build_segments(
                    lower[covers], y[covers], upper[covers], y[covers], _SAMPLE_COLOUR, 1
                ),
                build_segments(
                    lower[~covers], y[~covers], upper[~covers], y[~covers], _MISS_COLOUR, 2.4
                ),
                Points(
                    estimates.value[:_INTERVAL_COUNT][~covers],
                    y[~covers],
                    _MISS_COLOUR,
                    is_estimate=True,
                ),
                ReferenceLine(x=self.baseline.population.true_value),
            ],
            f"Each line is one simulated sample’s {format_percent(level)} interval, with "
            f"{self.covariance_type} standard errors. Those with a dot, {miss_count} of "
            f"{_INTERVAL_COUNT}, miss the true value (dashed).",
        )

    def _build_error_panels(self, axis_input: ModelInput) -> Figure:
        curve = _build_curve(self.replicates.design, axis_input)
        fitted_y = self.replicates.compute_predictions(curve.design_rows, 1)[:, 0]
        rows, row_phrase = self._select_rows(_MAX_SEGMENT_COUNT)
        row_x = curve.row_x[rows]
        x = row_x if axis_input.is_continuous else add_jitter(row_x, spacing=0.6)

        def build_layers(line_y: Floats, distances: Floats, colour: int) -> list[Layer]:
            start = np.interp(row_x, curve.x, line_y)
            end = start + distances[rows]
            if axis_input.is_continuous:
                line = Line(curve.x, line_y, colour)
            else:
                line = build_segments(curve.x - 0.3, line_y, curve.x + 0.3, line_y, colour, 2.2)
            return [build_segments(x, start, x, end, colour, 1), line, Points(x, end, "ink")]

        return Figure(
            "Errors and residuals",
            curve.axis,
            Axis(self._outcome_name),
            [],
            "An error is a distance from the population’s line, which real data never show. A "
            f"residual is a distance from the sample’s own fit. Points are {row_phrase}."
            f"{self._describe_adjustment()}",
            facets=[
                Panel("Errors", build_layers(curve.y, self.replicates.first_errors, _MISS_COLOUR)),
                Panel(
                    "Residuals",
                    build_layers(fitted_y, self.replicates.first_residuals, _SAMPLE_COLOUR),
                ),
            ],
        )

    def _build_residual_scatter(self) -> Figure:
        errors, residuals = self.replicates.first_errors, self.replicates.first_residuals
        rows, row_phrase = self._select_rows(_MAX_POINT_COUNT)
        difference = format_significant(float(np.abs(errors - residuals).mean()))
        return Figure(
            "Residual against error",
            Axis("Error: outcome − population mean"),
            Axis("Residual: outcome − fitted value"),
            [Points(errors[rows], residuals[rows], _SAMPLE_COLOUR), ReferenceLine()],
            f"Points are {row_phrase}. They would lie on the dashed line if its fit were the "
            f"population’s. Residual and error differ by {difference} on average.",
        )
