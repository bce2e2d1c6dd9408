"""The R code for the Compare views."""

from collections.abc import Collection

from workbench.data.r_syntax import format_r_vector
from workbench.project.view_settings.compare import (
    CommonRowsSettings,
    RegressionTableSettings,
    Uncertainty,
    ValidationMethod,
    ValidationSettings,
)
from workbench.report import model_statistics
from workbench.report.descriptions import format_scale_title
from workbench.report.figure import Bars, Points
from workbench.report.model_colours import get_model_colours
from workbench.report.model_selection import filter_comparable_models, get_model_ids
from workbench.report.nested_tests import NestedTestGroup, run_nested_tests
from workbench.report.page import Page
from workbench.report.parameter_rows import ParameterRows, RowType
from workbench.report.registry import VIEWS
from workbench.rscript import inference
from workbench.rscript.builder import NotReproducibleError, ScriptModel
from workbench.rscript.cross_validation import ScriptValidation, require_cross_validation
from workbench.rscript.formatting import format_arguments, format_named_rows
from workbench.rscript.items.canvas import Canvas, format_text, format_texts
from workbench.rscript.items.item import ScriptItem
from workbench.rscript.models import refit_on_common_rows
from workbench.stats.comparison import group_comparable_fits
from workbench.stats.inference import JointTestType
from workbench.stats.resampling.cross_validation import find_lowest_errors

type _Models = dict[str, ScriptModel]  # by display name

_UNCERTAINTY_COLUMNS = frozendict(
    {
        Uncertainty.STANDARD_ERROR: ("se",),
        Uncertainty.INTERVAL: ("lwr", "upr"),
        Uncertainty.STATISTIC: ("statistic",),
    }
)
_MAX_MODEL_SPREAD = 0.6  # in rows of the coefficient plot
_MODEL_SPACING = 0.2


def _list_selected_models(item: ScriptItem) -> _Models:
    project, setting = item.page.project, VIEWS[item.page.view].hidden_models
    if setting is None:
        return {"": item.model}
    shown_ids = project.list_shown_model_ids(project.view_settings.get_value(setting))
    return {
        name: item.get_model(model_id)
        for name, model_id in get_model_ids(project).items()
        if model_id in shown_ids
    }


def _refit_models(item: ScriptItem, models: _Models) -> _Models:
    return dict(zip(models, refit_on_common_rows(item.builder, list(models.values())), strict=True))


def _list_displayed_models(item: ScriptItem) -> _Models:
    models = _list_selected_models(item)
    is_common = (
        CommonRowsSettings in VIEWS[item.page.view].settings_types
        and item.page.get_settings(CommonRowsSettings).use_common_rows
    )
    return _refit_models(item, models) if is_common else models


def _list_comparison_groups(item: ScriptItem) -> list[_Models]:
    """Return each group of comparable models, on its common rows."""
    models = _list_displayed_models(item)
    groups = group_comparable_fits({name: model.fit for name, model in models.items()})
    is_refitted = any(model.name != model.label for model in models.values())
    return [
        selection if is_refitted else _refit_models(item, selection)
        for selection in ({name: models[name] for name in group} for group in groups)
    ]


def _list_nested_tests(item: ScriptItem, models: _Models) -> list[NestedTestGroup]:
    fits = {name: model.fit for name, model in models.items()}
    return run_nested_tests(Page(item.builder.analysis), fits)[0] if len(fits) > 1 else []


def _format_model_list(models: Collection[ScriptModel], suffix: str = "") -> str:
    return f"list({format_arguments({model.label: model.name + suffix for model in models})})"


def _add_statistics(
    item: ScriptItem, models: Collection[ScriptModel], names: Collection[str]
) -> None:
    columns: dict[str, dict[str, str]] = {}
    for model in models:
        fit, codes = model.fit, columns.setdefault(model.label, {})
        if model_statistics.OBSERVATION_COUNT in names:
            codes["n"] = f"nrow(model.frame({model.name}))"
        if model_statistics.PARAMETER_COUNT in names:
            codes["k"] = f"sum(!is.na(coef({model.name})))"
        if model_statistics.CLUSTER_COUNT in names and fit.spec.cluster:
            clusters = item.builder.require_column(
                fit.spec.cluster, item.builder.require_rows(model)
            )
            codes["clusters"] = f"length(unique({clusters}))"
        codes |= inference.format_statistics(model, names)
    keys = dict.fromkeys(key for codes in columns.values() for key in codes)
    rows = [
        (key, f"c({format_arguments(values)})")
        for key in keys
        for values in [{label: codes.get(key, "NA") for label, codes in columns.items()}]
    ]
    if rows:
        item.builder.add_lines(format_named_rows("rbind", rows))


def _add_estimates(item: ScriptItem, models: Collection[ScriptModel], *columns: str) -> None:
    for model in models:
        inference.require_estimates(item.builder, model)
    item.builder.add_lines(
        f"{item.name} <- {_format_model_list(models, '_estimates')}",
        *(f'side_by_side({item.name}, "{column}")' for column in ("estimate", *columns)),
    )


def write_regression_table(item: ScriptItem) -> None:
    settings = item.page.project.view_settings.get_group(RegressionTableSettings)
    models, builder = _list_displayed_models(item).values(), item.builder
    names = settings.statistics
    if names is None:
        names = model_statistics.list_default_statistics([model.fit for model in models])
    has_p_values = settings.star_levels or settings.uncertainty == Uncertainty.P_VALUE
    _add_estimates(
        item,
        models,
        *_UNCERTAINTY_COLUMNS.get(settings.uncertainty, ()),
        *["p"] * bool(has_p_values),
    )
    _add_statistics(item, models, names)
    for model in models if model_statistics.OVERALL_F in names else ():
        if model.fit.get_sums_of_squares():
            inference.add_overall_test(builder, model)
    for group in _list_comparison_groups(item) if model_statistics.NESTED_TEST in names else ():
        for test in (test for tests in _list_nested_tests(item, group) for test in tests.tests):
            inference.add_nested_test(builder, group[test.smaller_name], group[test.larger_name])
    for group in _list_comparison_groups(item) if model_statistics.CV_ERROR in names else ():
        with builder.replace_on_error("the CV error"):
            builder.add_lines(require_cross_validation(builder, list(group.values())).error)


def write_side_by_side(item: ScriptItem) -> None:
    models = _list_displayed_models(item).values()
    _add_estimates(item, models, "se", *["p"] * item.page.options.include_stars)
    names = model_statistics.list_default_statistics([model.fit for model in models])
    _add_statistics(item, models, [*names, model_statistics.PARAMETER_COUNT])
    for group in _list_comparison_groups(item):
        if len(group) > 1:
            _add_statistics(item, group.values(), ["AIC", "BIC"])
    with item.builder.replace_on_error("the CV error"):
        item.builder.add_lines(_require_validation(item)[0].error)


def write_nested_tests(item: ScriptItem) -> None:
    model_ids, suffix = (
        get_model_ids(item.page.project),
        item.resolved.item.item_key.partition(".")[2],
    )
    for models in _list_comparison_groups(item):
        for group in _list_nested_tests(item, models):
            if suffix not in ("", str(model_ids[group.tests[0].smaller_name])):
                continue
            for test in group.tests:
                pair = models[test.smaller_name], models[test.larger_name]
                inference.add_nested_test(item.builder, *pair)
                if test.result.test_type != JointTestType.F:
                    _add_deviances(item, *pair)


def _add_deviances(item: ScriptItem, *pair: ScriptModel) -> None:
    fit, models = pair[1].fit, _format_model_list(pair)
    columns = {"residual_df": f"sapply({models}, df.residual)"}
    if fit.get_sums_of_squares() or fit.get_deviance():
        code = (
            f"sapply({models}, deviance)"
            if fit.get_sums_of_squares()
            else f"-2 * sapply({models}, logLik)"
        )
        item.builder.add_lines(f"deviances <- {code}")
        columns |= {"deviance": "deviances", "change": "c(NA, -diff(deviances))"}
    item.builder.add_lines(f"cbind({format_arguments(columns)})")


def _require_validation(item: ScriptItem) -> tuple[ScriptValidation, _Models]:
    """Cross-validate the selected models that are comparable with the active one."""
    page, models = item.page, _list_selected_models(item)
    if (
        ValidationSettings in VIEWS[page.view].settings_types
        and page.get_settings(ValidationSettings).method != ValidationMethod.FOLDS
    ):
        raise NotReproducibleError("The script scores models only on folds.")
    if len(models) > 1:
        specs = {name: page.project.get_model(get_model_ids(page.project)[name]) for name in models}
        names = filter_comparable_models(Page(page.analysis), specs)
        [models] = [group for group in _list_comparison_groups(item) if group.keys() & names]
    return require_cross_validation(item.builder, list(models.values())), models


def write_validation_errors(item: ScriptItem) -> None:
    (validation, models), name = _require_validation(item), item.name
    result = validation.results[0]
    weights = (
        validation.weights
        if validation.has_weights
        else f"row_weights({next(iter(models.values())).name})"
    )
    item.builder.add_lines(
        f"w <- {weights}",
        f"training <- sapply({validation.models}, function(m) weighted.mean(test_loss(m, TRUE, "
        "TRUE), w))",
        f"{name} <- data.frame(training, held_out = {validation.error})",
    )
    if result.has_r_squared:
        item.builder.add_lines(
            "# R-squared compares these with the loss of a model that has no predictors.",
            f"baseline <- sapply({validation.models}, function(m) {{",
            '  x <- design_matrix(m)\n  constant <- x[, attr(x, "assign") == 0, drop = FALSE]',
            "  weighted.mean(test_loss(m, w > 0, TRUE, constant), w)\n})",
            f"pooled <- apply({validation.fold_errors}, 2, weighted.mean, rowsum(w, "
            f"{validation.folds}))",
            f"{name}$r_squared_in <- 1 - training / baseline",
            f"{name}$r_squared_out <- 1 - pooled / baseline",
        )
    item.builder.add_lines(name)


def write_paired_differences(item: ScriptItem) -> None:
    validation, models = _require_validation(item)
    result = validation.results[0]
    if result.has_weighted_folds and (
        result.fit.spec.weights or result.folds.units.group_indices is not None
    ):
        raise NotReproducibleError("The script has no standard error for folds of unequal weight.")
    best = models[find_lowest_errors(dict(zip(models, validation.results, strict=True)))[0]]
    errors = validation.fold_errors
    item.builder.add_lines(
        f'differences <- na.omit({errors} - {errors}[, "{best.label}"])',
        "cbind(difference = colMeans(differences), se = apply(differences, 2, sd) / "
        "sqrt(nrow(differences)))",
    )


def write_fold_errors(item: ScriptItem) -> None:
    validation, _ = _require_validation(item)
    fit = validation.results[0].fit
    if fit.spec.has_frequency_weights and validation.results[0].folds.is_leave_one_out:
        raise NotReproducibleError("R has a fold for each repeat of a row.")
    if other_labels := list(fit.family.loss_labels.values())[1:]:
        item.builder.add_comment(f"Not reproduced: the {' and '.join(other_labels)}.")
    is_scored = f"[{validation.weights} > 0]" if validation.has_weights else ""
    item.builder.add_lines(
        f"cbind(rows = tabulate({validation.folds}{is_scored}, max({validation.folds})), "
        f"{validation.fold_errors})",
        validation.error,
    )


def write_fold_plot(item: ScriptItem) -> None:
    (validation, _), canvas = _require_validation(item), Canvas(item)
    series = [layer for layer in canvas.original.layers if isinstance(layer, Bars | Points)]
    canvas.add_lines(
        f"{item.name} <- {validation.fold_errors}",
        canvas.format_series_colours(series),
        f"barplot(t({item.name}), beside = TRUE, col = colours, border = NA, "
        f"xlab = {format_text(canvas.figure.x.title)}, ylab = "
        f"{format_text(canvas.figure.y.title)}, "
        f"main = {format_text(item.resolved.caption)})",
        f"abline(h = {validation.error}, lty = 2, col = colours)",
        *([canvas.format_legend()] if len(series) > 1 else []),
    )


def write_plotted_estimates(item: ScriptItem) -> None:
    _add_estimates(item, _list_displayed_models(item).values(), "lwr", "upr")


def write_coefficient_plot(item: ScriptItem) -> None:
    models, canvas, builder, name = (
        _list_displayed_models(item),
        Canvas(item),
        item.builder,
        item.name,
    )
    rows = [
        row for row in item.page.get_input(ParameterRows).rows if row.row_type == RowType.PARAMETER
    ]
    scales: dict[str, list[str]] = {}
    for model_name, model in models.items():
        scales.setdefault(format_scale_title(model.fit), []).append(model_name)
    blocks = []
    for panel_number, names in enumerate(scales.values(), 1):
        spacing = min(_MODEL_SPACING, _MAX_MODEL_SPREAD / max(len(names) - 1, 1))
        for rank, model_name in enumerate(names):
            model, index = models[model_name], list(models).index(model_name)
            parameters = {
                len(rows) - row_index: row.parameter_indices[index]
                for row_index, row in enumerate(rows)
                if index in row.parameter_indices
                and model.fit.free_parameter_mask[row.parameter_indices[index]]
            }
            if parameters:
                estimates = inference.require_estimates(builder, model)
                offset = spacing * ((len(names) - 1) / 2 - rank)
                blocks.append(
                    f"  cbind({estimates}[{model.format_parameters(list(parameters.values()))}, ], "
                    f"y = {format_r_vector(round(y + offset, 3) for y in parameters)}, model = "
                    f"{index + 1}" + (f", panel = {panel_number})" if len(scales) > 1 else ")")
                )
    if not blocks:
        raise NotReproducibleError("No coefficient is estimable.")
    colours = get_model_colours(item.page.project) if len(models) > 1 else dict.fromkeys(models, 0)
    builder.add_lines(
        f"{name} <- rbind(\n{',\n'.join(blocks)}\n)",
        f"colours <- setNames({canvas.format_colours(*(colours[key] for key in models))}, "
        f"{format_texts(models)})",
    )
    table = canvas.panel_table
    lines = [
        *canvas.format_frame(f"0, {name}$estimate, {name}$lwr, {name}$upr", ""),
        *canvas.format_reference_lines(),
        *canvas.format_bars(
            f"{table}$lwr, {table}$y, {table}$upr, {table}$y", f"colours[{table}$model]"
        ),
        f"points({table}$estimate, {table}$y, pch = 16, col = colours[{table}$model])",
    ]
    canvas.add_panels(lines, has_legend=len(models) > 1)
