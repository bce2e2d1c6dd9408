"""A design's terms as polynomials, so that x:z, I(x * z) and a derived product are equivalent."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from workbench.data.arrays import Array, Floats
from workbench.data.column import create_numeric_column
from workbench.data.evaluate import evaluate_expression
from workbench.language.tree import Expr
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.design.terms import BoundTerm, Design, Variable
from workbench.stats.estimands.linear_forms import LinearForm, parse_product

_DUMMY_PRECHECK_ROWS = 64  # most other variables are rejected without a full scan


class TermPolynomials:
    """Expresses each numeric variable as a product of linear functions of base variables.

    A base variable is a factor, or a numeric variable that is not a power or product of others.
    """

    def __init__(self, model_frame: ModelFrame) -> None:
        self._model_frame, self._design = model_frame, model_frame.matrix.design
        products = {
            variable: parse_product(variable.frozen_expression)
            for variable in self._design.variables
            if not variable.levels
        }
        bases: dict[Expr, tuple[Variable, LinearForm]] = {}
        for variable, forms in products.items():
            if len(forms) == 1:
                bases.setdefault(forms[0].operand, (variable, forms[0]))
        linear_operands = set(bases)

        def convert_to_base(form: LinearForm) -> tuple[Variable, float, float]:
            operand = form.operand
            base, base_form = bases.setdefault(
                operand, (Variable(operand, operand), LinearForm(operand))
            )
            slope = form.slope / base_form.slope
            return base, slope, form.offset - slope * base_form.offset

        # For each numeric variable, the (base, slope, offset) of each factor of its product.
        self.linear_factors = {
            variable: [convert_to_base(form) for form in forms]
            if any(form.operand in linear_operands for form in forms)
            else [(variable, 1.0, 0.0)]
            for variable, forms in products.items()
        }
        self._ranges: dict[Variable, tuple[float, float]] = {}
        self._dummy_flags: dict[Variable, bool] = {}

    @cached_property
    def coefficients(self) -> dict[BoundTerm, dict[Variable, Floats]]:
        """Each term's polynomial in each of its numeric bases, highest power first."""
        coefficients: dict[BoundTerm, dict[Variable, Floats]] = {}
        for term in self._design.terms:
            polynomials = coefficients[term] = {}
            for variable in term.variables:
                for base, slope, offset in self.linear_factors.get(variable, ()):
                    polynomials[base] = np.convolve(polynomials.get(base, [1.0]), [slope, offset])
        return coefficients

    @cached_property
    def degrees(self) -> dict[BoundTerm, dict[Variable, int]]:
        """Each term's degree in each of its base variables. That of a factor is 1."""
        return {
            term: {base: len(polynomial) - 1 for base, polynomial in polynomials.items()}
            | {variable: 1 for variable in term.variables if variable.levels}
            for term, polynomials in self.coefficients.items()
        }

    @cached_property
    def base_variables(self) -> list[Variable]:
        return list(dict.fromkeys(base for degrees in self.degrees.values() for base in degrees))

    @cached_property
    def bases_by_predictor(self) -> dict[str, list[Variable]]:
        bases: dict[str, list[Variable]] = {}
        for base in self.base_variables:
            for name in base.predictor_names:
                bases.setdefault(name, []).append(base)
        return bases

    def evaluate_base(self, base: Variable) -> Array:
        """Return the encoded values of `base` in every row of the dataset."""
        values = self._model_frame.matrix.encoded_variables.get(base)
        if values is None:
            return evaluate_expression(base.frozen_expression, self._model_frame.data).values
        return values

    def get_observed_values(self, base: Variable) -> Array:
        values, rows = self.evaluate_base(base), self._model_frame.rows
        return values if len(rows) == len(values) else values[rows]

    def get_range(self, base: Variable) -> tuple[float, float]:
        if base not in self._ranges:
            values = self.get_observed_values(base)
            self._ranges[base] = float(values.min()), float(values.max())
        return self._ranges[base]

    def is_dummy(self, base: Variable) -> bool:
        """Return whether `base` is numeric, and its values in the model are exactly 0 and 1."""
        if base not in self._dummy_flags:
            leading_rows = self._model_frame.rows[:_DUMMY_PRECHECK_ROWS]
            self._dummy_flags[base] = (
                not base.levels
                and bool(np.isin(self.evaluate_base(base)[leading_rows], (0, 1)).all())
                and create_numeric_column(self.get_observed_values(base)).is_binary
            )
        return self._dummy_flags[base]

    def build_derivative_rows(
        self, values: Mapping[Variable, Array], orders: Mapping[Variable, int], row_count: int
    ) -> Floats:
        """Return `row_count` design rows at `values`, differentiated `orders[base]` times.

        A base that is not in `values` is 0, or at its reference level. An invalid level gives NaN.
        """
        terms = [
            term
            for term, degrees in self.degrees.items()
            if all(degrees.get(base, 0) >= order for base, order in orders.items())
        ]
        design, zeros = Design(tuple(terms)), np.zeros(row_count, np.int32)
        indicators = {
            variable: values.get(variable, zeros) if variable.levels else np.ones(row_count)
            for variable in design.variables
        }
        block = ModelMatrix(design, indicators, np.arange(row_count)).to_dense()
        for term, column_slice in design.column_slices.items():
            for base, polynomial in self.coefficients[term].items():
                derivative = np.polyder(polynomial, orders.get(base, 0))
                block[:, column_slice] *= np.polyval(derivative, values.get(base, zeros))[:, None]
        rows = np.zeros((row_count, self._design.column_count))
        rows[:, self._design.get_column_indices(terms)] = block
        for variable in design.variables:
            rows[indicators[variable] < 0] = np.nan
        return rows
