"""Checks the parsed arguments of a call, and gives them one form."""

from workbench.errors import UserError, quote_text
from workbench.language.functions import FUNCTIONS, ROW_COUNT, match_arguments
from workbench.language.tree import Call, Expr, Logical, Name, deparse

_FLAG_VALUES: dict[Expr, bool] = {
    Logical(True): True,
    Logical(False): False,
    Name("T"): True,
    Name("F"): False,
}


def parse_flag(function_name: str, parameter: str, argument: Expr) -> Logical:
    if argument not in _FLAG_VALUES:
        raise UserError(
            f"The argument {parameter} of {function_name}() must be TRUE or FALSE, "
            f"not {quote_text(deparse(argument))}."
        )
    return Logical(_FLAG_VALUES[argument])


def normalize_random_call(call: Call) -> Call:
    """Name every argument but the first. A count that is omitted, or is `n`, becomes `n()`."""
    name, function = call.function, FUNCTIONS[call.function]
    first_parameter, count_parameter = function.parameters[0], "size" if name == "sample" else "n"
    arguments = match_arguments(call)
    has_extra_arguments = len(arguments) < len(call.arguments) + len(call.named_arguments)
    if first_parameter == count_parameter:
        arguments.setdefault(count_parameter, ROW_COUNT)
    if arguments.get(count_parameter) == Name("n"):
        arguments[count_parameter] = ROW_COUNT
    required_parameters = function.parameters[: function.min_argument_count]
    if has_extra_arguments or not all(key in arguments for key in required_parameters):
        raise UserError(
            f"{quote_text(deparse(call))} has the wrong number of arguments. Usage: "
            f"{function.usage}."
        )
    for key, argument in arguments.items():
        if argument == ROW_COUNT and key not in (first_parameter, count_parameter):
            raise UserError(
                f"The argument {key} of {name}() cannot be n(). Usage: {function.usage}."
            )
    if "replace" in arguments:
        arguments["replace"] = parse_flag(name, "replace", arguments["replace"])
    return Call(name, (arguments.pop(first_parameter),), tuple(arguments.items()))
