"""The Simulation view: repeated samples from the fitted model, with coverage, bias and power."""

import math
from dataclasses import replace

from workbench.errors import UserError, format_list
from workbench.project.view_settings.learn import SimulationSettings
from workbench.report.coefficients import format_parameter_name
from workbench.report.commands import UpdateProject
from workbench.report.items import Action, Cell, Note, NumericCell, Row, Statistics, Table
from workbench.report.names import format_term_name, quote_name
from workbench.report.numbers import format_percent, format_significant
from workbench.report.page import Page
from workbench.report.simulation_controls import (
    SAMPLE_SIZE,
    add_population_control,
    add_scenario_controls,
    format_input_name,
)
from workbench.report.simulation_plots import SimulationPlots
from workbench.stats.simulation.formulas import MAX_REQUIRED_SAMPLE_SIZE, compute_sampling_theory
from workbench.stats.simulation.population import MAX_SAMPLE_SIZE
from workbench.stats.simulation.replicates import REPLICATE_COUNT, Replicates, simulate_replicates
from workbench.stats.simulation.sample_design import SampleDesign, Scenario, build_sample_design
from workbench.stats.spec import Alternative, CovarianceType

TARGET_POWER = 0.8
_HEADLINE_DIGITS = 4
_DEFAULT_ROBUST_TYPE = CovarianceType.HC3


def _build_percent_cell(proportion: float) -> NumericCell:
    return NumericCell((100 * proportion,), f"{100 * proportion:.1f}%")


def _compute_coverage(page: Page, replicates: Replicates, covariance_type: CovarianceType) -> float:
    level = page.options.confidence_level
    return float(replicates.find_covering_intervals(covariance_type, level).mean())


def _compute_power(page: Page, replicates: Replicates, covariance_type: CovarianceType) -> float:
    p_values = replicates.estimates[covariance_type].compute_p_value(page.options.alternative)
    return float((p_values < 1 - page.options.confidence_level).mean())


def _build_short_cell(value: float) -> NumericCell:
    return NumericCell((value,), format_significant(value, _HEADLINE_DIGITS))


def _build_headline(
    page: Page, replicates: Replicates, covariance_type: CovarianceType
) -> Statistics:
    values = replicates.estimates[covariance_type].value
    return Statistics(
        [
            ("True value", _build_short_cell(replicates.design.population.true_value)),
            ("Mean estimate", _build_short_cell(float(values.mean()))),
            ("SD", _build_short_cell(float(values.std(ddof=1)))),
            ("Mean R²", page.formatter(float(replicates.r_squared.mean()))),
            ("Coverage", _build_percent_cell(_compute_coverage(page, replicates, covariance_type))),
            ("Power", _build_percent_cell(_compute_power(page, replicates, covariance_type))),
        ],
        key="headline",
    )


def _build_results_table(page: Page, replicates: Replicates, name: str) -> Table:
    formatter, options, design = page.formatter, page.options, replicates.design
    alpha, true_value = 1 - options.confidence_level, design.population.true_value
    theories = {key: compute_sampling_theory(design, key) for key in replicates.estimates}
    values = replicates.estimates[CovarianceType.CLASSICAL].value
    cells: list[tuple[Cell, ...]] = [
        ("Mean estimate", formatter(float(values.mean())), formatter(true_value + design.bias)),
        ("Bias", formatter(float(values.mean()) - true_value), formatter(design.bias)),
        (
            "SD of the estimates",
            formatter(float(values.std(ddof=1))),
            formatter(theories[CovarianceType.CLASSICAL].sd),
        ),
    ]
    rows = list(map(Row, cells))
    for covariance_type, estimates in replicates.estimates.items():
        theory = theories[covariance_type]
        rows += [
            Row(
                (
                    f"Standard error, {covariance_type}",
                    formatter(math.sqrt((estimates.se**2).mean())),
                    formatter(theory.standard_error),
                ),
                "ruled",
            ),
            Row(
                (
                    f"Coverage, {covariance_type}",
                    _build_percent_cell(_compute_coverage(page, replicates, covariance_type)),
                    _build_percent_cell(theory.compute_coverage(options.confidence_level)),
                )
            ),
            Row(
                (
                    f"Power, {covariance_type}",
                    _build_percent_cell(_compute_power(page, replicates, covariance_type)),
                    _build_percent_cell(theory.compute_power(alpha, options.alternative)),
                )
            ),
        ]
    return Table(
        f"{REPLICATE_COUNT:,} simulated samples: {name}",
        ["", "Simulated", "Formula"],
        rows,
        _describe_method(page, design),
        key="results",
    )


def _describe_method(page: Page, design: SampleDesign) -> list[str]:
    fit, scenario = design.population.fit, design.scenario
    unit = "observations" if fit.spec.has_frequency_weights else "rows"
    source = "" if scenario.sample_size == fit.n else f"{scenario.sample_size:,} taken evenly from "
    sentences = [
        f"Every sample has the same predictor values, based on {source}the model’s {fit.n:,} "
        f"{unit}, and new normal errors (seed {page.get_settings(SimulationSettings).seed})."
    ]
    if fit.spec.weights and not fit.spec.has_frequency_weights:
        sentences.append("Each error’s variance is divided by its row’s precision weight.")
    if scenario.error_scale != 1:
        sentences.append(f"The error SD is {scenario.error_scale:g} times the model’s.")
    if scenario.x_input and scenario.spread_scale != 1:
        name = quote_name(format_input_name(design.population, scenario.x_input))
        sentences.append(f"The spread of {name} is multiplied by {scenario.spread_scale:g}.")
    if scenario.x_input and scenario.second_input and scenario.correlation is not None:
        names = format_list(
            quote_name(format_input_name(design.population, item))
            for item in (scenario.x_input, scenario.second_input)
        )
        sentences.append(
            f"The correlation of {names} is {format_significant(scenario.correlation)}."
        )
    is_exact = not (scenario.is_heteroskedastic or scenario.omits_second_input)
    return [
        " ".join(sentences),
        "Simulated values vary by chance. Standard errors are root mean squares. The formulas for "
        f"{'robust standard errors' if is_exact else 'standard errors, coverage and power'} are "
        "large-sample approximations."
        + ("" if fit.design.has_intercept else " R² is measured about zero."),
    ]


def _describe_results(
    page: Page, replicates: Replicates, name: str, covariance_type: CovarianceType
) -> str:
    design, scenario = replicates.design, replicates.design.scenario
    fit, values = design.population.fit, replicates.estimates[covariance_type].value

    def format_coverage(key: CovarianceType) -> str:
        return _build_percent_cell(_compute_coverage(page, replicates, key)).text

    sentences = [
        f"If the true coefficient of {quote_name(name)} is "
        f"{format_significant(design.population.true_value)}, the estimates average "
        f"{format_significant(float(values.mean()))}, and {format_coverage(covariance_type)} of "
        "the "
        f"{format_percent(page.options.confidence_level)} intervals contain the true value."
    ]
    if (omitted := scenario.second_input) and scenario.omits_second_input:
        term_names = format_list(
            quote_name(format_term_name(fit.model_frame.data, term.term))
            for term in fit.design.terms
            if omitted.is_used_by(term)
        )
        sentences.append(
            f"Omitting {term_names} gives a bias of {format_significant(design.bias)}."
        )
    if scenario.is_heteroskedastic:
        ratio = float(design.sd_multipliers.max() / design.sd_multipliers.min())
        coverages = format_list(
            f"{format_coverage(key)} with {key}" for key in replicates.estimates
        )
        sentences.append(
            f"The error SD rises by a factor of {format_significant(ratio, 2)} with "
            f"{quote_name(name)}. That adds no bias; coverage is {coverages} standard errors."
        )
    return " ".join(sentences)


def _build_sample_size_note(
    page: Page, full_design: SampleDesign, covariance_type: CovarianceType
) -> Note:
    """`full_design` has the scenario's settings, at the default sample size."""
    alpha, alternative = 1 - page.options.confidence_level, page.options.alternative
    theory = compute_sampling_theory(full_design, covariance_type)
    size = theory.find_sample_size(TARGET_POWER, alpha, alternative)
    sides = "two-sided" if alternative == Alternative.TWO_SIDED else "one-sided"
    goal = f"{format_percent(TARGET_POWER)} power in a {sides} test against 0 at α = {alpha:.10g}"
    if size is None:
        text = f"No sample size up to {MAX_REQUIRED_SAMPLE_SIZE:,} gives {goal}."
        return Note(text, key="sample size")
    actions = []
    if full_design.population.min_sample_size <= size <= MAX_SAMPLE_SIZE:
        command = UpdateProject(lambda project: project.with_setting(SAMPLE_SIZE, size))
        actions.append(Action("Simulate that size", command))
    return Note(
        f"With these settings and this true value, a sample of about {size:,} gives {goal}.",
        actions=actions,
        key="sample size",
    )


def build_page(page: Page) -> None:
    fit = page.require_fit()
    population = add_population_control(page, fit)
    scenario = add_scenario_controls(page, population)
    default_size = population.default_sample_size
    try:
        designs = {
            key: build_sample_design(population, key)
            for key in {scenario, replace(scenario, sample_size=default_size)}
        }
        baseline = page.analysis.get_or_compute(
            ("simulation baseline", population),
            lambda: build_sample_design(population, Scenario(default_size)),
        )
    except UserError as error:
        page.add_note(str(error), "advice")
        return
    covariance_type = fit.spec.effective_covariance_type
    replicates = simulate_replicates(
        designs[scenario],
        page.get_settings(SimulationSettings).seed,
        covariance_type if fit.spec.is_robust else _DEFAULT_ROBUST_TYPE,
    )
    name = format_parameter_name(fit, population.column_index)
    page.add_items(_build_headline(page, replicates, covariance_type))
    page.add_interpretation(_describe_results(page, replicates, name, covariance_type))
    page.add_items(
        _build_sample_size_note(
            page, designs[replace(scenario, sample_size=default_size)], covariance_type
        ),
        _build_results_table(page, replicates, name),
    )
    if not population.other_inputs:
        page.add_note("Add another predictor to vary a correlation or to omit a variable.")
    plots = SimulationPlots(replicates, baseline, covariance_type, page.options.confidence_level)
    page.add_figures(*plots.list_plots())
