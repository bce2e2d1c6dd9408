"""Evaluates the calls of random functions in an expression, and writes them as R code.

Each call is drawn into a temporary column, innermost first and then from left to right. The R code
has one statement for each, so R's lazy evaluation of `ifelse` cannot change the order of the draws.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.data import r_distributions, r_random
from workbench.data.arrays import Bools, Floats
from workbench.data.column import Column, create_numeric_column
from workbench.data.dataset import Dataset, make_unique_names
from workbench.data.evaluate import evaluate_expression, evaluate_value_list
from workbench.data.r_syntax import format_r_expression
from workbench.errors import UserError, format_count, quote_text
from workbench.language.functions import (
    FUNCTIONS,
    RANDOM_FUNCTIONS,
    ROW_COUNT,
    find_random_functions,
    match_arguments,
)
from workbench.language.parser import parse_expression
from workbench.language.tree import (
    Call,
    Expr,
    Logical,
    Name,
    Number,
    build_call,
    deparse,
    find_variable_names,
    format_number,
    rewrite_tree,
)

_MAX_BINOMIAL_SIZE = 2**31 - 2  # R uses another algorithm above it
_MAX_POPULATION_SIZE = 10**7  # likewise
_MAX_PROBABILITY_COUNT = 200  # likewise
_DEFAULT_PARAMETERS = frozendict(mean=0.0, sd=1.0, min=0.0, max=1.0)
_DISTRIBUTIONS: frozendict[str, Callable[[r_random.Generator, Floats, Floats], Floats]] = (
    frozendict(
        rnorm=r_distributions.draw_normal,
        runif=r_distributions.draw_uniform,
        rbinom=r_distributions.draw_binomial,
    )
)


@dataclass(frozen=True)
class RandomDraws:
    expression: Expr  # with the name of a temporary column for each random call
    data: Dataset  # with the temporary columns
    calls: frozendict[str, Call]  # by the name of the temporary column, in the order drawn

    def generate_r_code(self, target: str) -> list[str]:
        """Return the statements that assign the expression's value to the R expression `target`."""
        values = {name: _format_r_call(call, self.data) for name, call in self.calls.items()}
        if isinstance(self.expression, Name):
            result = values.pop(self.expression.name)
        else:
            result = f"with(d, {format_r_expression(self.expression, self.data)})"
        return [*(f"{name} <- {value}" for name, value in values.items()), f"{target} <- {result}"]


def has_random_call(source: str) -> bool:
    """Return False if `source` cannot be parsed."""
    try:
        return bool(find_random_functions(parse_expression(source)))
    except UserError:
        return False


def draw_random_calls(expression: Expr, data: Dataset, seed: int) -> RandomDraws:
    generator, calls = r_random.create_generator(seed), dict[str, Call]()

    def replace_call(node: Expr) -> Expr | None:
        nonlocal data
        if not (isinstance(node, Call) and node.function in RANDOM_FUNCTIONS):
            return None
        call = Call(
            node.function,
            tuple(rewrite_tree(argument, replace_call) for argument in node.arguments),
            tuple((key, rewrite_tree(value, replace_call)) for key, value in node.named_arguments),
        )
        draw_column = _draw_sample if call.function == "sample" else _draw_distribution
        [name] = make_unique_names([f"draws_{len(calls) + 1}"], reserved_names)
        data, calls[name] = data.with_columns({name: draw_column(call, data, generator)}), call
        return Name(name)

    reserved_names = {*data.names, *find_variable_names(expression)}
    remainder = rewrite_tree(expression, replace_call)
    return RandomDraws(remainder, data, frozendict(calls))


def _check_count(call: Call, parameter: str, data: Dataset) -> None:
    count = match_arguments(call)[parameter]
    if count not in (ROW_COUNT, Number(len(data))):
        raise UserError(
            f"The argument {parameter} of {call.function}() is the number of values to draw, "
            f"and is {quote_text(deparse(count))}, but the data has "
            f"{format_count(len(data), 'row')}. "
            f"Write n() for one value in each row: {FUNCTIONS[call.function].usage}."
        )


def _build_numeric_operand(node: Expr) -> Expr:
    """Arithmetic converts logical values and labelled codes, here and in the R code alike."""
    return build_call("+", node, Number(0))


def _check_parameter(
    call: Call, parameter: str, values: Floats, is_valid: Bools, requirement: str
) -> None:
    if len(invalid_values := values[~np.isnan(values) & ~is_valid]):
        raise UserError(
            f"The argument {parameter} of {call.function}() must be {requirement}, but is "
            f"{format_number(float(invalid_values[0]))}."
        )


def _draw_distribution(call: Call, data: Dataset, generator: r_random.Generator) -> Column:
    _check_count(call, "n", data)
    arguments, parameters = match_arguments(call), {}
    for key in FUNCTIONS[call.function].parameters[1:]:
        node = arguments[key] if key in arguments else Number(_DEFAULT_PARAMETERS[key])
        values = parameters[key] = evaluate_expression(_build_numeric_operand(node), data).values
        _check_parameter(call, key, values, np.isfinite(values), "finite")
        match key:
            case "sd":
                _check_parameter(call, key, values, values >= 0, "0 or greater")
            case "max":
                _check_parameter(call, key, values, ~(values < parameters["min"]), "at least min")
            case "size":
                is_valid = (values >= 0) & (values <= _MAX_BINOMIAL_SIZE) & (values % 1 == 0)
                requirement = f"an integer from 0 to {_MAX_BINOMIAL_SIZE:,}"
                _check_parameter(call, key, values, is_valid, requirement)
            case "prob":
                _check_parameter(call, key, values, (values >= 0) & (values <= 1), "from 0 to 1")
    return create_numeric_column(_DISTRIBUTIONS[call.function](generator, *parameters.values()))


def _evaluate_population(node: Expr, data: Dataset) -> Column:
    """As in R, a single number k of at least 1 stands for 1:k."""
    if node == ROW_COUNT:
        return create_numeric_column(np.arange(1.0, len(data) + 1))
    column = evaluate_value_list(node, data)
    if len(column) != 1 or column.is_coded or not (maximum := float(column.values[0])) >= 1:
        return column
    if maximum > _MAX_POPULATION_SIZE or maximum % 1:
        raise UserError(
            f"sample(k) draws from 1 to k, so k must be an integer up to {_MAX_POPULATION_SIZE:,}, "
            f"but is {format_number(maximum)}."
        )
    return create_numeric_column(np.arange(1.0, maximum + 1))


def _evaluate_probabilities(node: Expr, data: Dataset, value_count: int) -> Floats:
    column = evaluate_value_list(node, data)
    values = column.values
    if len(column) != value_count or value_count > _MAX_PROBABILITY_COUNT:
        raise UserError(
            f"The argument prob of sample() has {format_count(len(column), 'value')} and x has "
            f"{value_count:,}. They must have the same number, at most {_MAX_PROBABILITY_COUNT}."
        )
    if column.is_coded or not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise UserError(
            f"The argument prob of sample(), {quote_text(deparse(node))}, must hold finite numbers "
            "of 0 or greater, and not only 0."
        )
    return values


def _draw_sample(call: Call, data: Dataset, generator: r_random.Generator) -> Column:
    arguments, row_count = match_arguments(call), len(data)
    if "size" in arguments:
        _check_count(call, "size", data)
    population = _evaluate_population(arguments["x"], data)
    value_count, has_replacement = len(population), arguments.get("replace") == Logical(True)
    if "prob" in arguments:
        if not has_replacement:
            raise UserError("The argument prob of sample() requires replace = TRUE.")
        probabilities = _evaluate_probabilities(arguments["prob"], data, value_count)
        return population.take(r_random.draw_weighted_indices(generator, probabilities, row_count))
    if has_replacement:
        return population.take(r_random.draw_indices(generator, value_count, row_count))
    if value_count < row_count:
        raise UserError(
            f"sample() cannot fill {format_count(row_count, 'row')} from "
            f"{format_count(value_count, 'value')} without replacement. Add replace = TRUE."
        )
    return population.take(r_random.sample_items(generator, np.arange(value_count), row_count))


def _format_r_call(call: Call, data: Dataset) -> str:
    def format_argument(key: str, node: Expr) -> str:
        if node == ROW_COUNT:
            return "nrow(d)"
        if key != "x" and isinstance(node, Name) and data[node.name].is_coded:
            node = _build_numeric_operand(node)
        code = format_r_expression(node, data)
        return f"with(d, {code})" if find_variable_names(node) else code

    arguments = match_arguments(call)
    if call.function == "sample":
        arguments.setdefault("size", ROW_COUNT)
    texts = (
        f"{key} = {format_argument(key, node)}" if index else format_argument(key, node)
        for index, (key, node) in enumerate(arguments.items())
    )
    return f"{call.function}({', '.join(texts)})"
