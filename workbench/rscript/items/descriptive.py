"""The R code for the Explore views, which describe all rows under the active model's weights."""

from dataclasses import dataclass

import numpy as np

from workbench.data.column import Kind
from workbench.data.r_syntax import format_r_column, format_r_vector
from workbench.project.view_id import ViewId
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.explore import CellStatistic, ExploreSettings
from workbench.report.figure import Bars
from workbench.rscript.builder import NotReproducibleError
from workbench.rscript.items.canvas import Canvas
from workbench.rscript.items.item import ScriptItem
from workbench.stats.descriptive.summaries import MAX_MISSING_PATTERNS

_PERCENT_CODES = frozendict(
    {
        CellStatistic.ROW_PERCENTS: "100 * counts / counts[, ncol(counts)]",
        CellStatistic.COLUMN_PERCENTS: '100 * sweep(counts, 2, counts[nrow(counts), ], "/")',
    }
)


@dataclass(frozen=True)
class _Sample:
    """The data frame that an item describes. Frequency weights are expanded to repeated rows."""

    item: ScriptItem
    frame: str = "d"
    weights: str = ""  # R code; "" if all rows count equally

    def get_choice(self, field_name: str) -> str:
        return str(self.item.page.resolved_choices[SettingKey(ExploreSettings, field_name)])

    def format_column(self, field_name: str) -> str:
        return self.item.builder.require_column(self.get_choice(field_name), self.frame)

    def list_variables(self) -> list[str]:
        names = self.item.page.resolved_choices[SettingKey(ExploreSettings, "variables")]
        assert isinstance(names, tuple), f"expected a tuple, got {names=}"
        return list(names)

    def format_columns(self, names: list[str]) -> str:
        self.item.builder.column_names.update(names)
        return f"{self.frame}[{format_r_vector(names)}]"


def _select_sample(item: ScriptItem) -> _Sample:
    builder, spec = item.builder, item.page.project.model
    builder.needs_all_rows = True
    if not spec.weights:
        return _Sample(item)
    weights, frame = builder.require_column(spec.weights, "d"), "d"
    if spec.has_frequency_weights or not (item.page.analysis.data[spec.weights].values > 0).all():
        number = builder.assign_number("weighted rows", (spec.weights, spec.has_frequency_weights))
        if builder.register_key(frame := f"weighted_rows{number if number > 1 else ''}"):
            rows = f"which({weights} > 0)"
            if spec.has_frequency_weights:
                rows = f"rep({rows}, round({weights}[{rows}]))"
            builder.add_lines(f"{frame} <- d[{rows}, , drop = FALSE]")
    return _Sample(
        item, frame, "" if spec.has_frequency_weights else format_r_column(spec.weights, frame)
    )


def write_variables(item: ScriptItem) -> None:
    sample, data = _select_sample(item), item.page.analysis.data
    names = sample.list_variables()
    if numeric_names := [name for name in names if not data[name].is_coded]:
        weights = sample.weights and f", w = {sample.weights}"
        item.builder.add_lines(
            f"t(sapply({sample.format_columns(numeric_names)}, describe{weights}))"
        )
    if coded_names := [name for name in names if data[name].is_coded]:
        item.builder.add_lines(
            f"t(sapply({sample.format_columns(coded_names)}, function(x) "
            "c(n = sum(!is.na(x)), missing = sum(is.na(x)), levels = nlevels(factor(x)))))"
        )


def _format_factor(sample: _Sample, field_name: str) -> str:
    """R sorts text by locale, so text gets its levels in the workbench's order."""
    column, code = (
        sample.item.page.analysis.data[sample.get_choice(field_name)],
        sample.format_column(field_name),
    )
    if column.kind != Kind.TEXT:
        return f"factor({code})"
    return f"droplevels(factor({code}, {format_r_vector(column.get_observed_levels())}))"


def _add_frequencies(item: ScriptItem) -> None:
    sample, name = _select_sample(item), item.name
    item.builder.add_lines(
        f"x <- {_format_factor(sample, 'category_variable')}",
        f"{name} <- data.frame(rows = c(table(x))"
        + (f", weighted = c(xtabs({sample.weights} ~ x)))" if sample.weights else ")"),
        f"{name}$percent <- 100 * prop.table({name}${'weighted' if sample.weights else 'rows'})",
    )


def write_frequencies(item: ScriptItem) -> None:
    _add_frequencies(item)
    item.builder.add_lines(
        f"cbind({item.name}, cumulative = cumsum({item.name}$percent))",
        "c(missing = sum(is.na(x)))",
    )


def write_frequency_plot(item: ScriptItem) -> None:
    _add_frequencies(item)
    canvas, name = Canvas(item), item.name
    item.builder.add_lines(f"y <- nrow({name}):1")
    canvas.add_plot(
        f"0, {name}$percent",
        "",
        f"rect(0, y - 0.4, {name}$percent, y + 0.4, col = {canvas.format_colours(0)})",
    )


def write_group_table(item: ScriptItem) -> None:
    sample = _select_sample(item)
    values = sample.format_column("numeric_variable")
    item.builder.add_lines(
        f"group <- {_format_factor(sample, 'category_variable')}",
        f"t(mapply(describe, split({values}, group), split({sample.weights}, group)))"
        if sample.weights
        else f"t(sapply(split({values}, group), describe))",
    )


def write_cross_table(item: ScriptItem) -> None:
    sample = _select_sample(item)
    item.builder.add_lines(
        f"rows <- {_format_factor(sample, 'category_variable')}",
        f"columns <- {_format_factor(sample, 'column_variable')}",
        f"counts <- addmargins(xtabs({sample.weights} ~ rows + columns))".replace("( ~", "(~"),
        _PERCENT_CODES.get(CellStatistic(sample.get_choice("cell_statistic")), "counts"),
    )


def write_correlations(item: ScriptItem) -> None:
    sample = _select_sample(item)
    item.builder.add_lines(
        f"x <- data.matrix({sample.format_columns(sample.list_variables())})",
        "x[is.infinite(x)] <- NA",
    )
    if not sample.weights:
        item.builder.add_lines('cor(x, use = "pairwise.complete.obs")')
        return
    item.builder.add_lines(
        "correlate <- function(a, b) {",
        "  is_complete <- !is.na(a + b)",
        "  if (sum(is_complete) < 2) return(NA)",
        f"  cov.wt(cbind(a, b)[is_complete, ], {sample.weights}[is_complete], cor = TRUE)$cor[1, "
        "2]",
        "}",
        "apply(x, 2, function(a) apply(x, 2, correlate, a))",
    )


def write_missing_patterns(item: ScriptItem) -> None:
    sample = _select_sample(item)
    item.builder.add_lines(
        f"is_missing <- is.na({sample.format_columns(sample.list_variables())})",
        "patterns <- apply(is_missing, 1, function(row) toString(colnames(is_missing)[row]))",
        "rows <- sort(c(table(patterns)), decreasing = TRUE)",
        f"head(cbind(rows, percent = 100 * rows / sum(rows)), {MAX_MISSING_PATTERNS})",
    )


def write_histogram(item: ScriptItem) -> None:
    sample, canvas, name = _select_sample(item), Canvas(item), item.name
    [bars] = [layer for layer in canvas.original.layers if isinstance(layer, Bars)]
    if not len(bars.left):
        raise NotReproducibleError("The variable has no values.")
    edges = np.append(bars.left, bars.right[-1])
    is_even = np.allclose(edges, np.linspace(edges[0], edges[-1], len(edges)), rtol=1e-12, atol=0)
    first, last = (repr(float(edge)) for edge in edges[[0, -1]])
    breaks = (
        f"seq({first}, {last}, length.out = {len(edges)})"
        if is_even
        else format_r_vector(edges.tolist())
    )
    values = f"as.numeric({sample.format_column('numeric_variable')})"
    item.builder.add_lines(
        f"breaks <- {breaks}",
        f"bin <- factor(findInterval({values}, breaks, rightmost.closed = TRUE), "
        f"1:{len(bars.left)})",
        f"{name} <- c({f'xtabs({sample.weights} ~ bin)' if sample.weights else 'table(bin)'})",
    )
    canvas.add_plot(
        "breaks",
        f"0, {name}",
        f"rect(head(breaks, -1), 0, breaks[-1], {name}, col = {canvas.format_colours(0)}, border = "
        '"white")',
    )


def write_scatter_plot(item: ScriptItem) -> None:
    sample, canvas, name = _select_sample(item), Canvas(item), item.name
    x, y = (
        f"as.numeric({sample.format_column(field)})" for field in ("x_variable", "numeric_variable")
    )
    item.builder.add_lines(f"{name} <- data.frame(x = {x}, y = {y})")
    points = canvas.format_points(
        canvas.format_jitter(f"{name}$x"), canvas.format_jitter(f"{name}$y"), frame=sample.frame
    )
    canvas.add_plot(f"{name}$x", f"{name}$y", *points)


def write_box_plot(item: ScriptItem) -> None:
    sample, canvas, name = _select_sample(item), Canvas(item), item.name
    values = f"as.numeric({sample.format_column('numeric_variable')})"
    is_grouped = item.page.view == ViewId.TABLE_BY_GROUP
    group = _format_factor(sample, "category_variable") if is_grouped else "1"
    quartiles = "weighted_quantile(x, w, 1:3 / 4)" if sample.weights else "quantile(x, 1:3 / 4)"
    colours = canvas.format_colours(*canvas.original.group_colours.values() or [0])
    columns = f"x = {values}{sample.weights and f', w = {sample.weights}'}"
    item.builder.add_lines(
        f"groups <- head(split(data.frame({columns}), {group}), {len(canvas.figure.x.ticks)})",
        "# boxplot() would draw hinges, which are not the quartiles of the report.",
        f"{name} <- sapply(groups, function(rows) with(rows[is.finite(rows$x), , drop = FALSE], {{",
        "  if (!length(x)) return(rep(NA, 5))",
        f"  q <- {quartiles}",
        "  inliers <- c(q[2], x[abs(x - (q[1] + q[3]) / 2) <= 2 * (q[3] - q[1])])",
        "  c(min(inliers), q, max(inliers))",
        "}))",
        "outliers <- lapply(seq_along(groups), function(i) with(groups[[i]], x[which(x < "
        f"{name}[1, i] | x > {name}[5, i])]))",
    )
    canvas.add_plot(
        "",
        f"{name}, unlist(outliers)",
        f"bxp(list(stats = {name}, n = lengths(groups), out = unlist(outliers), "
        "group = rep(seq_along(outliers), lengths(outliers))), add = TRUE, axes = FALSE, boxfill "
        f"= {colours})",
    )
