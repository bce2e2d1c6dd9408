"""The controls of the Simulation view, which select a population and a scenario."""

from dataclasses import replace

import numpy as np

from workbench.errors import truncate_text
from workbench.project.option_parsing import parse_seed
from workbench.project.project import Project
from workbench.project.references import build_row_key
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.learn import MAX_CORRELATION, SimulationSettings
from workbench.project.view_settings.model import CoefficientSelection
from workbench.report.coefficients import format_parameter_name, get_coefficient_key
from workbench.report.commands import UpdateProject
from workbench.report.inference_plots import list_tested_columns
from workbench.report.items import Action
from workbench.report.names import format_expression_name
from workbench.report.numbers import format_significant
from workbench.report.page import EmptyViewError, Page
from workbench.stats.fit import FittedModel
from workbench.stats.simulation.population import MAX_SAMPLE_SIZE, ModelInput, Population
from workbench.stats.simulation.sample_design import Scenario

SAMPLE_SIZE = SettingKey(SimulationSettings, "sample_size")
_SEED = SettingKey(SimulationSettings, "seed")
_SCALES = tuple(np.round(2 ** np.linspace(-2, 2, 41), 2).tolist())
_CORRELATIONS = (-MAX_CORRELATION, *(step / 50 for step in range(-49, 50)), MAX_CORRELATION)
_SAMPLE_SIZE_STEP_COUNT = 80
_MIN_SLIDER_MAXIMUM = 1000
_MAX_NAME_LENGTH = 30
_SLIDER_MAXIMUM_FACTOR = 10  # times the model's sample size


def format_input_name(population: Population, model_input: ModelInput) -> str:
    return format_expression_name(population.fit.model_frame.data, model_input.expression)


def add_population_control(page: Page, fit: FittedModel) -> Population:
    indices = {get_coefficient_key(fit, index): index for index in list_tested_columns(fit)}
    if not indices:
        raise EmptyViewError("The model has no coefficient with a standard error to simulate.")
    key = page.add_choice_control(
        SettingKey(CoefficientSelection, "coefficient"),
        "Coefficient",
        {key: format_parameter_name(fit, index) for key, index in indices.items()},
    )
    return page.analysis.get_or_compute(
        ("population", fit.source_fit, indices[key]),
        lambda: Population(fit.source_fit, indices[key]),
    )


def _add_second_input_control(page: Page, population: Population) -> ModelInput | None:
    inputs = {build_row_key([item.expression]): item for item in population.other_inputs}
    if not inputs:
        return None
    labels = {key: format_input_name(population, item) for key, item in inputs.items()}
    return inputs[
        page.add_choice_control(
            SettingKey(SimulationSettings, "second_predictor"), "Second predictor", labels
        )
    ]


def _add_sample_size_slider(page: Page, population: Population) -> int:
    minimum, default = population.min_sample_size, population.default_sample_size
    value = min(
        max(page.get_settings(SimulationSettings).sample_size or default, minimum), MAX_SAMPLE_SIZE
    )
    maximum = min(max(_SLIDER_MAXIMUM_FACTOR * default, _MIN_SLIDER_MAXIMUM), MAX_SAMPLE_SIZE)
    rounded_sizes = (
        int(float(f"{size:.2g}"))
        for size in np.geomspace(minimum, maximum, _SAMPLE_SIZE_STEP_COUNT)
    )
    sizes = [default, *(max(size, minimum) for size in rounded_sizes)]
    page.add_slider_control(SAMPLE_SIZE, "Sample size", value, sizes, "{:,}".format)
    return value


def _add_scale_slider(page: Page, field_name: str, label: str, unit: float | None = None) -> float:
    """The slider shows a factor, after its product with `unit` if that is given."""

    def format_scale(scale: float) -> str:
        return f"{format_significant(scale * unit)} (× {scale:g})" if unit else f"× {scale:g}"

    value: float = getattr(page.get_settings(SimulationSettings), field_name)
    setting = SettingKey(SimulationSettings, field_name)
    page.add_slider_control(setting, label, value, _SCALES, format_scale)
    return value


def _add_correlation_slider(
    page: Page, population: Population, x_input: ModelInput, second_input: ModelInput
) -> float | None:
    correlation = page.get_settings(SimulationSettings).correlation
    observed = population.compute_correlation(x_input, second_input)
    page.add_slider_control(
        SettingKey(SimulationSettings, "correlation"),
        f"Correlation with {format_input_name(population, second_input)}",
        float(np.clip(observed, -MAX_CORRELATION, MAX_CORRELATION))
        if correlation is None
        else correlation,
        _CORRELATIONS,
        lambda value: f"{value:.2f}".replace("-", "−"),
    )
    return correlation


def _with_next_seed(project: Project) -> Project:
    return project.with_setting(_SEED, project.view_settings.get_value(_SEED) + 1)


def _reset_scenario(project: Project) -> Project:
    settings = project.view_settings.get_group(SimulationSettings)
    defaults = SimulationSettings(seed=settings.seed, second_predictor=settings.second_predictor)
    return replace(project, view_settings=project.view_settings.with_groups(defaults))


def _add_seed_controls(page: Page) -> None:
    page.add_control(
        "entry",
        str(_SEED),
        "Seed",
        str(page.get_settings(SimulationSettings).seed),
        lambda project, text: project.with_setting(_SEED, parse_seed(text)),
    )
    page.append_to_control_row(Action("New samples", UpdateProject(_with_next_seed)))
    page.append_to_control_row(Action("Reset", UpdateProject(_reset_scenario)))


def add_scenario_controls(page: Page, population: Population) -> Scenario:
    second_input = _add_second_input_control(page, population)
    candidates = [
        *population.coefficient_inputs,
        *sorted(population.other_inputs, key=lambda item: item is second_input),
    ]
    x_input = next((item for item in candidates if item.is_continuous), None)
    _add_seed_controls(page)

    page.start_control_row()
    sample_size = _add_sample_size_slider(page, population)
    error_scale = _add_scale_slider(page, "error_scale", "Error SD", population.fit.sigma)
    spread_scale, correlation = 1.0, None
    if x_input:
        label = f"Spread of {format_input_name(population, x_input)}"
        spread_scale = _add_scale_slider(page, "spread_scale", label)
        if second_input and second_input.is_continuous and second_input is not x_input:
            correlation = _add_correlation_slider(page, population, x_input, second_input)

    page.start_control_row()
    is_heteroskedastic = bool(population.coefficient_inputs) and page.add_checkbox_control(
        SettingKey(SimulationSettings, "is_heteroskedastic"), "Heteroskedastic errors"
    )
    omits_second_input = second_input is not None and page.add_checkbox_control(
        SettingKey(SimulationSettings, "omits_second_predictor"),
        f"Omit {truncate_text(format_input_name(population, second_input), _MAX_NAME_LENGTH)}",
    )
    return Scenario(
        sample_size,
        error_scale,
        x_input,
        spread_scale,
        second_input,
        correlation,
        is_heteroskedastic,
        omits_second_input,
    )
