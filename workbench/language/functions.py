"""The allowlist of functions that formulas and expressions may call."""

from dataclasses import dataclass

from workbench.errors import UserError
from workbench.language.tree import (
    Call,
    Expr,
    Logical,
    Number,
    build_call,
    deparse,
    rewrite_tree,
    walk_tree,
)


@dataclass(frozen=True)
class FunctionSignature:
    usage: str
    description: str  # empty for aliases, which the GUI does not list
    parameters: tuple[str, ...] = ("x",)  # ("...",) is variadic
    min_argument_count: int = 1
    flag_parameters: tuple[str, ...] = ()  # keyword-only parameters that take TRUE or FALSE


def _create_na_rm_signature(
    usage: str, purpose: str, parameters: tuple[str, ...] = ("x",)
) -> FunctionSignature:
    return FunctionSignature(usage, purpose, parameters, flag_parameters=("na.rm",))


_VARIADIC = ("...",)
FUNCTIONS = {
    "ifelse": FunctionSignature(
        "ifelse(test, yes, no)", "One of two values", ("test", "yes", "no"), 3
    ),
    "is.na": FunctionSignature("is.na(x)", "TRUE where x is missing"),
    "complete.cases": FunctionSignature(
        "complete.cases(a, b, …)", "TRUE where none is missing", _VARIADIC
    ),
    "c": FunctionSignature("x %in% c(1, 2)", "A list of values to match", _VARIADIC),
    "includes": FunctionSignature(
        'includes(x, "TV", ";")',
        "TRUE where the list x has the option",
        ("x", "option", "separator"),
        3,
    ),
    "row_mean": _create_na_rm_signature(
        "row_mean(a, b, …)", "Mean of the answers in each row", _VARIADIC
    ),
    "row_sum": _create_na_rm_signature(
        "row_sum(a, b, …)", "Sum of the answers in each row", _VARIADIC
    ),
    "row_count": FunctionSignature(
        "row_count(a, b, …)", "Number of answers in each row", _VARIADIC
    ),
    "log": FunctionSignature("log(x)", "Natural logarithm", ("x", "base")),
    "log10": FunctionSignature("log10(x)", "Logarithm to base 10"),
    "log2": FunctionSignature("log2(x)", "Logarithm to base 2"),
    "log1p": FunctionSignature("log1p(x)", "log(1 + x)"),
    "exp": FunctionSignature("exp(x)", "e to the power x"),
    "sqrt": FunctionSignature("sqrt(x)", "Square root"),
    "abs": FunctionSignature("abs(x)", "Absolute value"),
    "round": FunctionSignature("round(x, digits)", "Rounded, halves to even", ("x", "digits")),
    "floor": FunctionSignature("floor(x)", "Rounded down"),
    "ceiling": FunctionSignature("ceiling(x)", "Rounded up"),
    "pmin": FunctionSignature("pmin(a, b, …)", "Smallest value in each row", _VARIADIC),
    "pmax": FunctionSignature("pmax(a, b, …)", "Largest value in each row", _VARIADIC),
    "mean": _create_na_rm_signature("mean(x)", "Mean of the column"),
    "median": _create_na_rm_signature("median(x)", "Median of the column"),
    "sd": _create_na_rm_signature("sd(x)", "Standard deviation of the column"),
    "min": _create_na_rm_signature("min(x)", "Smallest value in the column", _VARIADIC),
    "max": _create_na_rm_signature("max(x)", "Largest value in the column", _VARIADIC),
    "sum": _create_na_rm_signature("sum(x)", "Sum of the column", _VARIADIC),
    "quantile": FunctionSignature(
        "quantile(x, 0.25)", "A quantile of the column", ("x", "probs"), 2, ("na.rm",)
    ),
    "scale": FunctionSignature(
        "scale(x)",
        "x less its mean, over its standard deviation",
        flag_parameters=("center", "scale"),
    ),
    "factor": FunctionSignature("factor(x)", "x as categories", ("x", "levels", "labels")),
    "as.factor": FunctionSignature("as.factor(x)", ""),
    "relevel": FunctionSignature("relevel(x, ref)", "", ("x", "ref"), 2),
    "as.numeric": FunctionSignature("as.numeric(x)", "x as numbers; ordered answers give 1, 2, 3…"),
    "level_code": FunctionSignature(
        "level_code(x)", "Code or index of each level, as R’s as.numeric"
    ),
    "as.integer": FunctionSignature("as.integer(x)", ""),
    "as.character": FunctionSignature("as.character(x)", "x as text"),
    "as.Date": FunctionSignature('as.Date("2024-12-31")', "Text, or a date and time, as a date"),
    "I": FunctionSignature("I(x)", ""),
    "rnorm": FunctionSignature(
        "rnorm(n(), mean, sd)", "Normal random numbers, one in each row", ("n", "mean", "sd")
    ),
    "runif": FunctionSignature(
        "runif(n(), min, max)", "Uniform random numbers", ("n", "min", "max")
    ),
    "rbinom": FunctionSignature(
        "rbinom(n(), size, prob)", "Random counts of successes", ("n", "size", "prob"), 3
    ),
    "sample": FunctionSignature(
        "sample(x, n(), replace = TRUE)",
        "Values drawn from a column or a list; sample(x) shuffles",
        ("x", "size", "replace", "prob"),
    ),
}
RANDOM_FUNCTIONS = frozenset({"rnorm", "runif", "rbinom", "sample"})
ROW_COUNT = Call("n", ())  # only as the number of values that a random function draws
SUMMARY_FUNCTIONS = frozenset({"mean", "median", "sd", "min", "max", "sum", "quantile"})


def find_random_functions(node: Expr) -> list[str]:
    calls = (subtree for subtree in walk_tree(node) if isinstance(subtree, Call))
    return [call.function for call in calls if call.function in RANDOM_FUNCTIONS]


def check_deterministic(node: Expr) -> None:
    if names := find_random_functions(node):
        raise UserError(
            f"{names[0]}() draws random numbers, and only a computed variable saves a seed for "
            "them. Create the variable with Data ▸ Compute or --compute, then use it."
        )


def match_arguments(node: Call) -> dict[str, Expr]:
    """Map parameter names to the arguments of `node`, in parameter order."""
    named_arguments, unnamed_arguments = dict(node.named_arguments), list(node.arguments)
    return {
        parameter: named_arguments[parameter]
        if parameter in named_arguments
        else unnamed_arguments.pop(0)
        for parameter in FUNCTIONS[node.function].parameters
        if parameter in named_arguments or unnamed_arguments
    }


def get_positional_arguments(node: Call) -> list[Expr]:
    """Return the arguments of `node`, with each named argument at its parameter's index."""
    if node.function not in FUNCTIONS or FUNCTIONS[node.function].parameters == _VARIADIC:
        return list(node.arguments)
    return list(match_arguments(node).values())


def translate_to_r(node: Expr) -> str:
    """Translate `node` to base R. Summaries and row functions skip missing values (`na.rm`)."""
    na_rm_options = (("na.rm", Logical(True)),)

    def translate_call(subtree: Expr) -> Expr | None:
        if not isinstance(subtree, Call):
            return None
        arguments = tuple(
            rewrite_tree(argument, translate_call) for argument in get_positional_arguments(subtree)
        )
        matrix = build_call("cbind", *arguments)
        non_missing_count = build_call("rowSums", build_call("!", build_call("is.na", matrix)))
        match subtree.function:
            case summary if summary in SUMMARY_FUNCTIONS:
                return Call(summary, arguments, na_rm_options)
            case "level_code":
                return Call("as.numeric", arguments)
            case "row_mean":
                return Call("rowMeans", (matrix,), na_rm_options)
            case "row_count":
                return non_missing_count
            case "row_sum":
                row_sums = Call("rowSums", (matrix,), na_rm_options)
                return build_call(
                    "ifelse", build_call(">", non_missing_count, Number(0)), row_sums, Logical(None)
                )
        return None

    return deparse(rewrite_tree(node, translate_call))
