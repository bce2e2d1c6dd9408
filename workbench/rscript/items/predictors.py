"""Formats values of a model's predictors, and data frames of their combinations."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Kind
from workbench.data.dataset import make_unique_names
from workbench.data.r_syntax import (
    format_r_column,
    format_r_expression,
    format_r_value,
    format_r_vector,
)
from workbench.errors import format_list
from workbench.language.tree import Call, Expr, Name, Number, build_call, rewrite_tree
from workbench.project.reduction import can_keep_derivation
from workbench.rscript.builder import NotReproducibleError
from workbench.rscript.formatting import format_arguments
from workbench.rscript.items.item import ScriptItem
from workbench.stats.design.terms import Variable
from workbench.stats.estimands.reference_grid import Grouping

MAX_GRID_ROWS = 200_000


@dataclass(frozen=True)
class Dimension:
    """Values that vary together, by predictor name. `code` replaces those of a single predictor."""

    values: Mapping[str, Floats]
    code: str = ""

    @classmethod
    def from_grouping(cls, grouping: Grouping, indices: Sequence[int] | None = None) -> Dimension:
        rows = slice(None) if indices is None else list(indices)
        return cls({name: values[rows] for name, values in sorted(grouping.to_columns().items())})

    @property
    def size(self) -> int:
        return len(next(iter(self.values.values()), [0]))


class PredictorCode:
    """Creating it writes the statements with which the model's R object predicts as ours does."""

    def __init__(self, item: ScriptItem) -> None:
        self._builder, self.model, self.reference_grid = (
            item.builder,
            item.model,
            item.reference_grid,
        )
        self.predictors = self.reference_grid.predictors
        model, fit = self.model, self.model.fit
        self._script_predictors = self._builder.analysis.get_reference_grid(fit.spec).predictors
        if self._script_predictors.keys() != self.predictors.keys():
            raise NotReproducibleError(
                "The data file cannot derive its predictors from their sources."
            )
        if len(set(fit.design.coefficient_names)) < fit.design.column_count:
            raise NotReproducibleError("Two coefficients have the same name in R.")
        self._builder.column_names |= self.predictors.keys()
        self.rows = self._builder.require_rows(model)
        self._data = fit.model_frame.data
        # A predictor such as as.numeric(answer) gets a column, so that it can take any value.
        scored_names = [
            name
            for name, predictor in self._script_predictors.items()
            if predictor.expression != Name(name)
        ]
        score_names = make_unique_names(
            (f"{name}_score" for name in scored_names), set(self._data.names)
        )
        self.column_names = {name: name for name in self.predictors}
        self.column_names |= zip(scored_names, score_names, strict=True)
        if self._builder.register_key(("predictors", model.name)):
            self._define_variables(scored_names)

    def _format_expression(self, expression: Expr) -> str:
        if not can_keep_derivation(expression, self._data):
            raise NotReproducibleError("A term's definition names a level that no row has.")
        return format_r_expression(rewrite_tree(expression, _wrap_negative_base), self._data)

    def _define_variables(self, scored_names: Iterable[str]) -> None:
        model, scores = self.model, dict[Expr, Expr]()
        for name in scored_names:
            predictor, score_name = self._script_predictors[name], self.column_names[name]
            score = self._format_expression(predictor.expression)
            self._builder.add_lines(
                f"{format_r_column(score_name, self.rows)} <- with({self.rows}, {score})"
            )
            scores[predictor.expression] = Name(score_name)
            self._data = self._data.with_columns({score_name: predictor.column})
        definitions = {
            variable: definition
            for variable in model.fit.design.variables
            if (definition := rewrite_tree(variable.frozen_expression, scores.get))
            != variable.expression
            or (
                variable.levels
                and not isinstance(definition, Name)
                and self._is_relevelled(variable)
            )
        }
        if definitions:
            self._builder.register_key(("definitions", model.name))
            titles = format_list(variable.title for variable in definitions)
            self._builder.add_comment(f"In predictions, compute {titles} from the predictors.")
        for variable, definition in definitions.items():
            code = self._format_expression(definition)
            self._builder.add_lines(
                f"{model.name} <- define_variable({model.name}, "
                f"quote({model.variables.format_node(variable.expression)}), quote({code}))"
            )

    def _is_relevelled(self, variable: Variable) -> bool:
        """`relevel` fails on rows that lack the reference level."""
        return "relevel(" in self.model.variables.format_node(variable.expression)

    def format_column(self, name: str, frame: str = "") -> str:
        return format_r_column(self.column_names[name], frame or self.rows)

    def format_position(self, name: str, frame: str = "") -> str:
        """Format the column as a coordinate of a plot."""
        column = self.format_column(name, frame)
        is_number = self.predictors[name].column.kind == Kind.NUMBER
        return column if is_number else f"as.numeric({column})"

    def format_values(self, name: str, values: Floats | Sequence[float]) -> str:
        predictor, column = self.predictors[name], self.format_column(name)
        kind, numbers = predictor.column.kind, [float(value) for value in values]
        texts = map(predictor.column.format_value, numbers)
        if name in self.model.variables.factor_levels or predictor.column.is_coded:
            vector = format_r_vector(texts)
            # An expression can use a factor's codes, which depend on all of its levels.
            is_plain = all(item.frozen_expression == Name(name) for item in predictor.variables)
            return (
                vector
                if is_plain or kind != Kind.CATEGORY
                else f"factor({vector}, levels({column}))"
            )
        if kind == Kind.LOGICAL:
            return f"c({', '.join(texts)})" if len(numbers) > 1 else next(texts)
        if not predictor.is_categorical and numbers == [predictor.mean] and kind == Kind.NUMBER:
            skip = ", na.rm = TRUE" if np.isnan(predictor.values).any() else ""
            if self.model.has_r_weights:
                return f"weighted.mean({column}, row_weights({self.model.name}){skip})"
            return f"mean({column}{skip})"
        vector = format_r_vector(numbers)
        return {
            Kind.DATE: f'as.Date({vector}, origin = "1970-01-01")',
            Kind.TIME: f'.POSIXct({vector}, attr({column}, "tzone"))',
        }.get(kind, vector)

    def format_list(self, values: Mapping[str, float]) -> str:
        codes = {
            self.column_names[name]: self.format_values(name, [value])
            for name, value in values.items()
        }
        return f"list({format_arguments(codes)})"

    def build_sequence(self, name: str, values: Floats) -> Dimension:
        """Return `values` as a dimension, written as a `seq` if they span the predictor's range."""
        predictor, column = self.predictors[name], self.format_column(name)
        is_sequence = predictor.is_interval_valued and np.array_equal(
            values, predictor.build_grid(len(values))
        )
        skip = ", na.rm = TRUE" if is_sequence and np.isnan(predictor.values).any() else ""
        code = f"seq(min({column}{skip}), max({column}{skip}), length.out = {len(values)})"
        return Dimension({name: values}, code if is_sequence else "")

    def add_grid(
        self, dimensions: Sequence[Dimension], held_values: Mapping[str, float] = frozendict()
    ) -> dict[str, Floats]:
        """Write `grid`, in which the first dimension varies fastest, and return its columns.

        Other predictors are at `held_values`, or else at their typical values.
        """
        dimensions = [dimension for dimension in dimensions if dimension.values]
        varied_names = {name for dimension in dimensions for name in dimension.values}
        dimensions += (
            Dimension({name: np.array([value])})
            for name, value in self.reference_grid.with_typical_values(held_values).items()
            if name not in varied_names
        )
        sizes = [dimension.size for dimension in dimensions]
        if (row_count := math.prod(sizes)) > MAX_GRID_ROWS:
            raise NotReproducibleError(f"Its predictors have {row_count:,} combinations.")
        arguments, lookups, columns, stride = {}, [], {}, 1
        for number, dimension in enumerate(dimensions, 1):
            positions = np.arange(row_count) // stride % dimension.size
            stride *= dimension.size
            for name, values in dimension.values.items():
                code = dimension.code or self.format_values(name, values)
                columns[name] = values[positions]
                if len(dimension.values) == 1:
                    arguments[self.column_names[name]] = code
                else:
                    arguments[f".set{number}"] = f"1:{dimension.size}"
                    lookups.append(
                        f"{self.format_column(name, 'grid')} <- {code}[grid$.set{number}]"
                    )
        if any(predictor.column.kind == Kind.TEXT for predictor in self.predictors.values()):
            arguments["stringsAsFactors"] = "FALSE"
        call = f"expand.grid({format_arguments(arguments)})" if arguments else "data.frame(row = 1)"
        self._builder.add_lines(f"grid <- {call}", *lookups)
        return columns

    def format_group_indices(self, grouping: Grouping) -> str:
        """Format the number of the group to which each of the model's rows belongs."""
        values = Dimension.from_grouping(grouping).values
        if len(values) > 1:
            keys = (
                " ".join(f"{value:g}" for value in row)
                for row in zip(*values.values(), strict=True)
            )
            return (
                f"match(paste({', '.join(map(self.format_column, values))}), "
                f"{format_r_vector(keys)})"
            )
        [(name, levels)] = values.items()
        if not self.predictors[name].is_interval_valued:
            return f"match({self.format_column(name)}, {self.format_values(name, levels)})"
        cuts = (
            format_r_vector(((levels[1:] + levels[:-1]) / 2).tolist()) if len(levels) > 1 else "Inf"
        )
        return f"findInterval({self.format_column(name)}, {cuts}, left.open = TRUE) + 1"

    def format_predictions(self, eta: str = "") -> str:
        """Format the table of predictions at the linear predictors `eta`, or else for `grid`."""
        model, link = self.model, self.model.fit.link
        template = model.r_model.prediction_template
        # R's predict() rejects a new level, and a variable of another class than in the fit.
        is_plain = not self._builder.is_defined(("definitions", model.name)) and all(
            variable.title in self.predictors
            for variable in model.fit.design.variables
            if variable.levels not in ((), ("FALSE", "TRUE"))
        )
        if template and is_plain and not (eta or model.fit.spec.is_robust or model.has_aliasing):
            return model.format_template(template, data="grid")
        return (
            f"prediction_table({model.name}, {eta or f'linear_predictor({model.name}, grid)'}, "
            f"{model.inference_arguments}"
            f"{'' if link.is_identity else f', link = {format_r_value(link.name)}'})"
        )

    def mask_predictions(self, table: str, design_rows: Floats) -> None:
        grid = self.reference_grid
        blocks = (
            grid.estimate_predictions(design_rows, item) for item in grid.fit.prediction_requests
        )
        self._builder.mask_estimates(table, *blocks, value_column="fit")


def _wrap_negative_base(node: Expr) -> Expr | None:
    """R reads -2^2 as -(2^2), and a frozen summary can be negative."""
    match node:
        case Call("^", (Number(value) as base, exponent)) if value < 0:
            return build_call("^", build_call("(", base), exponent)
    return None
