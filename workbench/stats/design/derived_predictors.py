"""Decides which derived columns of a model vary with the columns that they were computed from."""

from collections.abc import Iterable, Iterator

from workbench.data.dataset import Dataset
from workbench.data.derivations import inline_derivations
from workbench.data.evaluate import substitute_summaries
from workbench.language.tree import Call, Expr, Name, find_variable_names, walk_tree


def freeze_expressions(expressions: Iterable[Expr], data: Dataset) -> dict[Expr, Expr]:
    """Rewrite the variables of one model as functions of its predictors alone.

    Summaries such as mean(x) become constants. A derived column that cannot vary independently of
    the other predictors is replaced by its derivation, so it behaves as I(x^2) does.
    """
    frozen = {expression: substitute_summaries(expression, data) for expression in expressions}
    if not data.derivations:
        return frozen
    names = _find_dependent_columns(
        (name for tree in frozen.values() for name in find_variable_names(tree)), data
    )
    return {
        expression: substitute_summaries(
            inline_derivations(tree, data.derivations, names) or tree, data
        )
        for expression, tree in frozen.items()
    }


def _find_dependent_columns(model_names: Iterable[str], data: Dataset) -> set[str]:
    """Return the derived columns to replace, starting from the columns `model_names`.

    A column is replaced if one of its ancestors is a predictor, or is the only source of another
    predictor (a centred copy beside a square). Two ratios with one denominator stay independent.
    """
    input_names = {name: find_variable_names(tree) for name, tree in data.derivations.items()}

    def find_ancestors(name: str) -> set[str]:
        ancestors: set[str] = set()
        pending_names = [name]
        while pending_names:
            new_names = set(input_names.get(pending_names.pop(), ())) - ancestors
            ancestors |= new_names
            pending_names += new_names
        return ancestors

    def list_source_chain(name: str, stop_name: str) -> Iterator[str]:
        """Yield `name` and each column of which it is a numeric function, up to `stop_name`."""
        while name != stop_name:
            yield name
            if len(input_names.get(name, ())) != 1 or _is_level_lookup(name, data):
                return
            [name] = input_names[name]

    predictor_names, dependent_names = dict.fromkeys(model_names), set[str]()

    def is_dependent(name: str) -> bool:
        return name in input_names and not find_ancestors(name).isdisjoint(
            source_name
            for other_name in predictor_names
            for source_name in list_source_chain(other_name, name)
        )

    while (name := next(filter(is_dependent, predictor_names), None)) is not None:
        dependent_names.add(name)
        del predictor_names[name]
        predictor_names |= dict.fromkeys(
            input_name for input_name in input_names[name] if input_name not in dependent_names
        )
    return dependent_names


def _is_level_lookup(name: str, data: Dataset) -> bool:
    """Return whether the column `name` is derived from the levels of its source, as dummies are."""
    tree = data.derivations[name]
    return any(data[source].is_coded for source in find_variable_names(tree)) or any(
        isinstance(node, Call)
        and node.function in ("as.character", "factor")
        and isinstance(node.arguments[0], Name)
        for node in walk_tree(tree)
    )
