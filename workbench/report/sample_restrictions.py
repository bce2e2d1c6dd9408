"""The sentence that states which rows the data steps remove before any model is fitted."""

from functools import partial

from workbench.data.dataset import Dataset
from workbench.data.steps.join import Join
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.errors import format_count, format_list, quote_text
from workbench.language.parser import parse_expression
from workbench.language.tree import Call, Expr, Text, deparse
from workbench.project.analysis import Analysis
from workbench.project.pipeline import PipelineResult
from workbench.report.names import format_variable_name, quote_name
lazy from workbench.project.redaction import describe_step_for_export

_OPERATOR_PHRASES = frozendict(
    {"&": "and", "|": "or", "==": "is", "!=": "is not", "<": "<", ">": ">", "<=": "≤", ">=": "≥"}
)


def _format_name(data: Dataset, name: str) -> str:
    return quote_name(format_variable_name(data, name))


def describe_condition(data: Dataset, node: Expr) -> str:
    """Format a logical expression with variable labels, and with words for its operators."""
    describe_node = partial(describe_condition, data)
    match node:
        case Text(value):
            return quote_text(value)
        case Call("(", (operand,)):
            return f"({describe_node(operand)})"
        case Call("is.na", (operand,)):
            return f"{describe_node(operand)} is missing"
        case Call("!", (Call("is.na", (operand,)),)):
            return f"{describe_node(operand)} is not missing"
        case Call("!", (Call("(", (operand,)) | operand,)):
            return f"not ({describe_node(operand)})"
        case Call("%in%", (operand, Call("c", values))):
            value_list = format_list(map(describe_node, values), len(values), "or")
            return f"{describe_node(operand)} is {'one of ' * (len(values) > 1)}{value_list}"
        case Call(operator, (left, right)) if operator in _OPERATOR_PHRASES:
            return f"{describe_node(left)} {_OPERATOR_PHRASES[operator]} {describe_node(right)}"
    return deparse(node, partial(_format_name, data))


def _describe_step(pipeline_result: PipelineResult, index: int) -> str:
    step = pipeline_result.steps[index]
    # A later step can set the labels, but it can also rename or drop a variable.
    final_data = pipeline_result.data
    has_inputs = all(name in final_data for name in step.get_input_columns())
    data = final_data if has_inputs else pipeline_result.intermediate_datasets[index]
    names = format_list(
        _format_name(data, name) for name in dict.fromkeys(step.get_input_columns())
    )
    match step:
        case Filter() if describe_step_for_export(pipeline_result, index) == step.describe():
            return f"rows where {describe_condition(data, parse_expression(step.expression))}"
        case Filter():
            return f"rows selected by a condition on {names}"
        case Distinct():
            return f"the first row for each {names}"
        case Join() if step.is_inner_join:
            return f"rows with a match on {names} in a second file"
        case Exclude() if step.row_numbers:
            return f"without {format_count(len(step.row_numbers), 'row')} excluded by the analyst"
    return ""


def describe_sample_restrictions(analysis: Analysis) -> str:
    """Return "Sample: rows where Age ≥ 18.", or "" if no step selects rows.

    A condition with a value that can identify a case is given by its variables only.
    """
    pipeline_result = analysis.pipeline_result

    def describe_steps() -> str:
        clauses = filter(
            None, map(partial(_describe_step, pipeline_result), range(len(pipeline_result.steps)))
        )
        return f"Sample: {text}." if (text := "; ".join(clauses)) else ""

    key = "sample restrictions", *(step.describe() for step in pipeline_result.steps)
    return analysis.get_or_compute(key, describe_steps)
