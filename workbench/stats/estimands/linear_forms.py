"""Recognizes linear functions, products and logarithms in expression trees."""

import math
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.dataset import Dataset, create_dataset
from workbench.data.evaluate import evaluate_expression, substitute_summaries
from workbench.language.functions import get_positional_arguments
from workbench.language.tree import Call, Expr, Name, Number, find_variable_names

_MAX_POWER = 12
_LOGARITHM_BASES = frozendict(log=math.e, log1p=math.e, log2=2.0, log10=10.0)


@dataclass(frozen=True)
class LinearForm:
    """The expression `slope` × `operand` + `offset`."""

    operand: Expr
    slope: float = 1.0
    offset: float = 0.0

    def with_transformation(self, slope: float, offset: float = 0.0) -> LinearForm:
        """Return `slope` × this form + `offset`."""
        return LinearForm(self.operand, slope * self.slope, slope * self.offset + offset)

    def invert_values(self, values: Floats) -> Floats:
        """Return the operand at which this form equals `values`."""
        return (values - self.offset) / self.slope


def _evaluate_constant(node: Expr) -> float | None:
    if find_variable_names(node):
        return None
    column = evaluate_expression(node, create_dataset({}, 1))
    return None if column.is_coded or not np.isfinite(column.values[0]) else float(column.values[0])


def parse_linear_form(node: Expr) -> LinearForm:
    """Remove from `node` all parentheses, I() and arithmetic with constants."""
    match node:
        case Call("(" | "I" | "+", (operand,)):
            return parse_linear_form(operand)
        case Call("-", (operand,)):
            return parse_linear_form(operand).with_transformation(-1)
        case Call("+" | "-" | "*" | "/" as operator, (left, right)):
            sign = -1 if operator == "-" else 1
            if (constant := _evaluate_constant(right)) is not None:
                if operator in "+-":
                    return parse_linear_form(left).with_transformation(1, sign * constant)
                if constant:
                    slope = constant if operator == "*" else 1 / constant
                    return parse_linear_form(left).with_transformation(slope)
            elif (constant := _evaluate_constant(left)) is not None:
                if operator in "+-":
                    return parse_linear_form(right).with_transformation(sign, constant)
                if constant and operator == "*":
                    return parse_linear_form(right).with_transformation(constant)
    return LinearForm(node)


def parse_product(node: Expr) -> list[LinearForm]:
    """Split `node` into linear forms whose product it is. A power repeats its base."""
    form = parse_linear_form(node)
    match form.operand:
        case Call("*", (left, right)) if not form.offset:
            first, *others = parse_product(left) + parse_product(right)
        case Call("^", (base, Number(power))) if not form.offset and power in range(1, _MAX_POWER):
            first, *others = parse_product(base) * int(power)
        case _:
            return [form]
    return [first.with_transformation(form.slope), *others]


@dataclass(frozen=True)
class Logarithm:
    """The expression `slope` × ln(`argument`) plus a constant, with `slope` > 0."""

    argument: LinearForm  # its slope is positive
    slope: float

    @property
    def is_shifted(self) -> bool:
        """True for log(x + 1), whose differences are not ratios of x."""
        return bool(self.argument.offset)


def resolve_linear_form(node: Expr, data: Dataset) -> LinearForm:
    """Like `parse_linear_form`, but a derived column of `data` counts as its derivation."""
    form = parse_linear_form(substitute_summaries(node, data))
    while isinstance(form.operand, Name) and form.operand.name in data.derivations:
        form = parse_linear_form(data.derivations[form.operand.name]).with_transformation(
            form.slope, form.offset
        )
    return form


def parse_logarithm(node: Expr, data: Dataset) -> Logarithm | None:
    form = resolve_linear_form(node, data)
    call = form.operand
    if not isinstance(call, Call) or call.function not in _LOGARITHM_BASES:
        return None
    operand, *bases = get_positional_arguments(call)
    base = _evaluate_constant(bases[0]) if bases else _LOGARITHM_BASES[call.function]
    argument = parse_linear_form(operand)
    if call.function == "log1p":
        argument = replace(argument, offset=argument.offset + 1)
    if base is None or base <= 1 or form.slope < 0 or argument.slope < 0:
        return None
    return Logarithm(argument, form.slope / math.log(base))
