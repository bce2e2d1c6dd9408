"""Generation of R code that refits a model from the data frame `d`."""

from functools import partial

from workbench.data.column import Kind
from workbench.data.evaluate import evaluate_expression
from workbench.data.r_syntax import (
    format_r_column,
    format_r_expression,
    format_r_vector,
)
from workbench.data.steps.rows import format_r_row_exclusion
from workbench.language.functions import SUMMARY_FUNCTIONS
from workbench.language.tree import (
    BINARY_PRECEDENCE,
    Call,
    Expr,
    Name,
    Number,
    Text,
    build_call,
    deparse,
    find_variable_names,
    format_identifier,
    rewrite_tree,
)
from workbench.stats.design.weights import freeze_summaries
from workbench.stats.fit import FittedModel


class RVariables:
    """How the variables of a model are written in its R formula."""

    def __init__(self, fit: FittedModel) -> None:
        self._fit, data = fit, fit.model_frame.data
        self._replacements: dict[Expr, Expr] = {}
        self.factor_levels: dict[str, tuple[str, ...]] = {}  # of the columns to convert, by name
        self.ordered_factors: list[str] = []  # those to which R would give polynomial contrasts
        for variable in fit.design.variables:
            expression, reference = variable.expression, variable.levels[:1]
            column = evaluate_expression(expression, data) if variable.levels else None
            if column is None or (column.kind == Kind.LOGICAL and reference == ("FALSE",)):
                continue
            observed_levels = column.as_factor().get_observed_levels(fit.model_frame.rows)
            if len(observed_levels) == 1 and column.kind != Kind.LOGICAL:
                # R rejects a factor with one level, but gives a constant logical an aliased column.
                self._replacements[expression] = build_call("is.na", expression)
                continue
            if isinstance(expression, Name):
                self.factor_levels[expression.name] = variable.levels
            elif observed_levels[0] != reference[0]:
                self._replacements[expression] = Call(
                    "relevel", (build_call("factor", expression),), (("ref", Text(reference[0])),)
                )
            if column.origin == "ordered":
                self.ordered_factors.append(deparse(self._replacements.get(expression, expression)))
        self._has_all_rows = not (fit.spec.excluded_rows or _generate_row_selection(fit, "d"))

    def format_node(self, node: Expr) -> str:
        """Format a variable, or a part of the formula's right side."""
        node = rewrite_tree(node, self._replacements.get)
        return _format_r_term(self._replace_summaries(node), self._fit)

    def format_outcome(self) -> str:
        outcome = self._fit.describe_r_model().outcome or self._fit.spec.formula.outcome
        assert outcome is not None
        return format_r_expression(self._replace_summaries(outcome), self._fit.model_frame.data)

    def _replace_summaries(self, node: Expr) -> Expr:
        """R would compute a summary such as mean(x) from the remaining rows only."""
        if self._has_all_rows:
            return node
        return rewrite_tree(node, partial(_replace_summary_call, self._fit))


def generate_r_fit_lines(fit: FittedModel, model_name: str) -> list[str]:
    """Return the R statements that fit the model and assign it to `model_name`.

    The model uses its own copy of the data, so that its reference levels affect no other model.
    """
    spec, data_name = fit.spec, f"{model_name}_data"
    variables, r_model = RVariables(fit), fit.describe_r_model()
    lines = [
        f"{data_name} <- "
        f"{format_r_row_exclusion(spec.excluded_rows) if spec.excluded_rows else 'd'}",
        *_generate_row_selection(fit, data_name),
    ]
    for name, levels in variables.factor_levels.items():
        target = format_r_column(name, data_name)
        lines.append(f"{target} <- factor({target}, levels = {format_r_vector(levels)})")

    def format_node(node: Expr) -> str:
        is_outcome = node == spec.formula.outcome
        return variables.format_outcome() if is_outcome else variables.format_node(node)

    formula = spec.formula
    if formula.removed_variables:  # R would drop the rows in which they are missing
        formula = formula.with_terms(formula.terms)
    arguments = [formula.format_text(format_node), f"data = {data_name}"]
    if spec.weights and not spec.has_frequency_weights:
        arguments.append(f"weights = {format_identifier(spec.weights)}")
    if spec.has_sampling_weights:
        mean_weight = f"mean(model.weights(model.frame({', '.join(arguments)})))"
        lines += [
            "# Sampling weights are scaled to a mean of 1 in the model's rows.",
            f"{data_name}$.weight <- {format_r_column(spec.weights, data_name)} / {mean_weight}",
        ]
        arguments[-1] = "weights = .weight"
    if variables.ordered_factors:
        contrast_arguments = ", ".join(
            f'{format_identifier(factor_name.strip("`"))} = "contr.treatment"'
            for factor_name in variables.ordered_factors
        )
        arguments.append(f"contrasts = list({contrast_arguments})")
    arguments += [*r_model.model_arguments, *r_model.control_arguments]
    return [
        *lines,
        f"{model_name} <- {r_model.function}({', '.join(arguments)})",
        *(template.format(model=model_name) for template in r_model.refinement_templates),
    ]


def _generate_row_selection(fit: FittedModel, data_name: str) -> list[str]:
    """Return the R statements that drop the rows that R would keep, and repeat counted rows."""
    spec, model_frame, lines = fit.spec, fit.model_frame, []
    if len(predicted_rows := model_frame.perfectly_predicted_rows):
        row_numbers = tuple(model_frame.data.row_numbers[predicted_rows].tolist())
        lines.append(
            f"{data_name} <- {format_r_row_exclusion(row_numbers, data_name)}"
            "  # the outcome is predicted perfectly"
        )
    if spec.cluster and model_frame.data[spec.cluster].missing_mask.any():
        lines.append(
            f"{data_name} <- {data_name}[!is.na({format_r_column(spec.cluster, data_name)}), ]"
        )
    if spec.weights:
        weights = format_r_column(spec.weights, data_name)
        if not (model_frame.data[spec.weights].values > 0).all():
            lines.append(f"{data_name} <- {data_name}[which({weights} > 0), ]")
        if spec.has_frequency_weights:
            lines.append(
                f"{data_name} <- {data_name}[rep(seq_len(nrow({data_name})), round({weights})), , "
                "drop = FALSE]  # one row per observation"
            )
    return lines


def _replace_summary_call(fit: FittedModel, node: Expr) -> Expr | None:
    """Return `node` with its value written out if it is a call of a summary, else None."""
    if not isinstance(node, Call) or node.function not in (*SUMMARY_FUNCTIONS, "scale"):
        return None
    data = fit.model_frame.data

    def rewrite_node(subtree: Expr) -> Expr:
        """Evaluate constants and parenthesize operations, since `deparse` adds no parentheses."""
        if not isinstance(subtree, Call):
            is_negative = isinstance(subtree, Number) and subtree.value < 0
            return build_call("(", subtree) if is_negative else subtree
        if subtree.function == "sqrt" and not find_variable_names(subtree):
            return Number(float(evaluate_expression(subtree, data).values[0]))
        if subtree.function not in BINARY_PRECEDENCE:
            return subtree
        return build_call("(", build_call(subtree.function, *map(rewrite_node, subtree.arguments)))

    match rewrite_node(freeze_summaries(node, data, fit.spec)):
        case Call("(", arguments) if node.function == "scale":
            return Call("I", arguments)
        case simplified_node:
            return simplified_node


def _format_r_term(node: Expr, fit: FittedModel) -> str:
    """Format `node` as R formula text, translating its variables but not its formula operators."""
    if isinstance(node, Call) and node.function in (*BINARY_PRECEDENCE, "("):
        operands = tuple(Name(_format_r_term(argument, fit)) for argument in node.arguments)
        return deparse(Call(node.function, operands), str)
    return format_r_expression(node, fit.model_frame.data)
