"""Generates the R code that fits the models, on their own rows and on common rows."""

from collections.abc import Sequence

import numpy as np

from workbench.data.r_syntax import format_r_column, format_r_vector
from workbench.errors import UserError, format_list
from workbench.rscript.builder import NotReproducibleError, ScriptBuilder, ScriptModel
from workbench.rscript.formatting import format_section_header
from workbench.stats.covariance.degeneracy import MAX_LEVERAGE
from workbench.stats.covariance.estimators import LEVERAGE_EXPONENTS
from workbench.stats.fit import FittedModel
from workbench.stats.r_model import generate_r_fit_lines


def add_models(builder: ScriptBuilder) -> None:
    project = builder.analysis.project
    for index, (model_id, spec) in enumerate(project.models_by_id.items()):
        if spec.formula.outcome is None:
            continue
        name = f"m{index + 1}"
        builder.add_lines(*format_section_header(f"Fit {name}: {project.get_model_name(index)}"))
        try:
            fit = builder.analysis.get_fit(spec)
            fit.inference  # noqa: B018 - raises UserError if the robust covariance fails
        except UserError as error:
            builder.add_comment(f"This model cannot be fitted. {error}")
            continue
        model = builder.models[model_id] = ScriptModel(name, f"{name}_data", fit)
        builder.add_lines(
            *generate_r_fit_lines(fit, name),
            f"check_estimates({name}, {np.abs(fit.estimates).sum():.10g})",
        )
        _add_covariance(builder, model)


def format_robust_covariance(builder: ScriptBuilder, model: ScriptModel, r_object: str) -> str:
    """Format the covariance that `model` uses for `r_object`, a model of the same rows."""
    spec, r_model = model.fit.spec, model.r_model
    if spec.cluster:
        clusters = format_r_column(spec.cluster, builder.require_rows(model))
        return r_model.cluster_covariance_template.format(model=r_object, clusters=clusters)
    covariance_type = spec.effective_covariance_type
    if covariance_type in LEVERAGE_EXPONENTS and model.fit.inference.degenerate_basis.size:
        # A row with leverage 1 adds nothing; sandwich's own weight for it is 0 / 0.
        return (
            f"sandwich::vcovHC({r_object}, omega = function(residuals, diaghat, df)\n  "
            f"ifelse(diaghat > {MAX_LEVERAGE}, 0, residuals^2 / "
            f"(1 - diaghat)^{2 * LEVERAGE_EXPONENTS[covariance_type]:g}))"
        )
    return r_model.robust_covariance_template.format(model=r_object, type=covariance_type)


def _add_covariance(builder: ScriptBuilder, model: ScriptModel) -> None:
    if model.fit.spec.is_robust:
        call = format_robust_covariance(builder, model, model.name)
        builder.add_lines(f"{model.covariance} <- {call}")


def refit_on_common_rows(
    builder: ScriptBuilder, models: Sequence[ScriptModel]
) -> list[ScriptModel]:
    """Return `models` on the rows that all of them use, and write the code for any refit."""
    specs = [model.fit.spec for model in models]
    fits = builder.analysis.fit_on_rows_of(specs, specs)
    is_changed = [
        fit.row_count != model.fit.row_count for model, fit in zip(models, fits, strict=True)
    ]
    if not any(is_changed):
        return list(models)
    number = builder.assign_number("common rows", tuple(model.name for model in models))
    suffix = f"common{number if number > 1 else ''}"
    results = [
        ScriptModel(f"{model.name}_{suffix}", model.data_name, fit) if needs_refit else model
        for model, fit, needs_refit in zip(models, fits, is_changed, strict=True)
    ]
    if builder.register_key(rows_name := f"{suffix}_rows"):
        _add_common_rows(builder, models, fits[0], rows_name)
        for model, result in zip(models, results, strict=True):
            if result is not model:
                _add_refit(builder, model, result, rows_name)
    return results


def format_row_numbers(model: ScriptModel, frame: str) -> str:
    """R names the repeats of row 7 as 7.1, 7.2 and so on."""
    text = f"as.numeric(rownames({frame}))"
    return f"floor({text})" if model.fit.spec.has_frequency_weights else text


def _add_common_rows(
    builder: ScriptBuilder, models: Sequence[ScriptModel], common_fit: FittedModel, rows_name: str
) -> None:
    rows = ", ".join(format_row_numbers(model, f"model.frame({model.name})") for model in models)
    builder.add_comment(f"Refit on the rows that {format_list(m.name for m in models)} share.")
    builder.add_lines(f"{rows_name} <- Reduce(intersect, list({rows}))")
    frame = common_fit.model_frame
    is_shared = np.logical_and.reduce([model.fit.model_frame.row_mask for model in models])
    if row_numbers := frame.data.row_numbers[is_shared & ~frame.row_mask].tolist():
        builder.add_lines(
            "# Among the common rows, the outcome of these is predicted perfectly:",
            f"{rows_name} <- setdiff({rows_name}, {format_r_vector(row_numbers)})",
        )


def _add_refit(
    builder: ScriptBuilder, model: ScriptModel, result: ScriptModel, rows_name: str
) -> None:
    if result.variables.factor_levels.keys() != model.variables.factor_levels.keys():
        raise NotReproducibleError(
            f"A factor of {model.name} has one level in the common rows, which R does not accept."
        )
    # `subset` is applied after the terms are evaluated, so mean(x) stays that of all the rows.
    builder.add_lines(f"is_common <- {format_row_numbers(model, model.data_name)} %in% {rows_name}")
    arguments = ["subset = is_common"]
    if model.fit.spec.has_sampling_weights:
        arguments.append("weights = .weight / mean(.weight[is_common])")
    builder.add_lines(f"{result.name} <- {format_update_call(model, *arguments)}")
    _add_covariance(builder, result)


def format_update_call(model: ScriptModel, *arguments: str) -> str:
    resets = model.r_model.update_arguments if model.has_aliasing else ()
    return f"update({', '.join([model.name, *arguments, *resets])})"
