"""The dialog title, form fields and default values for each step type."""

from workbench.data.column import Kind
from workbench.data.dataset import Dataset, make_unique_names
from workbench.data.level_scores import CHOSEN_ORDER, normalize_level
from workbench.data.multiple_answers import find_separator, is_select_all
from workbench.data.steps.answers import MAX_SCORED_WORDS, ScoreAnswers, ScoredType, SplitAnswers
from workbench.data.steps.categories import Bin, BinMethod, Recode
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.compute import TRANSFORMS, Compute, Dummies, Transform, TransformMethod
from workbench.data.steps.join import DuplicateKeyPolicy, Join
from workbench.data.steps.reshape import Longer, Wider
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.data.steps.scale import Scale, ScaleScore
from workbench.data.steps.step import Step
from workbench.data.steps.transpose import Transpose
from workbench.gui.dialogs.edited_rows_field import EditedRowsField
from workbench.gui.dialogs.fields import (
    CheckField,
    CheckList,
    ChoiceField,
    Field,
    TextField,
    create_integer_parser,
    parse_comma_separated,
    parse_number_list,
)
from workbench.gui.dialogs.score_fields import ItemRangeField, ScoreField
from workbench.gui.dialogs.seed_field import SeedField
from workbench.gui.dialogs.step_fields import ExpressionField, OrderField, RecodeField
from workbench.project.codec import STEP_TYPES
from workbench.project.fitted_step import OutputType, SaveFitted
from workbench.project.table_edit_step import EditTable
from workbench.report.number_parsing import parse_optional_number

_SCORE_OPTIONS = {
    ScaleScore.MEAN: "Mean of the answers",
    ScaleScore.UNIT: "Mean, moved to 0–1",
    ScaleScore.SUM: "Sum of the answers",
}
_BIN_METHOD_OPTIONS = {
    BinMethod.QUANTILES: "Equal counts",
    BinMethod.WIDTH: "Equal widths",
    BinMethod.CUTS: "At cut points",
}
_DUPLICATE_KEY_OPTIONS = {
    DuplicateKeyPolicy.REFUSE: "Stop and tell me",
    DuplicateKeyPolicy.FIRST: "Use the first match",
    DuplicateKeyPolicy.ALL: "Repeat the row for each match",
}
_SCORED_TYPE_OPTIONS = {
    ScoredType.NUMBERS: "Numbers",
    ScoredType.CATEGORIES: "Categories in this order",
}
_MAX_ROW_NUMBER = 2**31
_MAX_REQUIRED_ANSWERS = 1000
_MIN_BIN_COUNT = 2
_MAX_BIN_COUNT = 100
_MAX_FIELD_LABEL_LENGTH = 24
_MAX_EDITABLE_ROW_NUMBERS = 1999  # an Exclude step with more rows has no row number field


def _parse_row_numbers(text: str, name: str) -> tuple[int, ...]:
    return tuple(
        create_integer_parser(1, _MAX_ROW_NUMBER)(item, name) or 0
        for item in parse_comma_separated(text, name)
    )


def _list_word_columns(data: Dataset) -> list[str]:
    return [
        name
        for name, column in data.columns.items()
        if column.is_categorical and 0 < len(column.levels) <= MAX_SCORED_WORDS
    ]


def _select_similar_columns(data: Dataset, variable: str) -> tuple[str, ...]:
    """Return `variable` and the columns that share most of their words with it."""
    words = {
        name: set(map(normalize_level, data[name].levels)) for name in _list_word_columns(data)
    }
    if variable not in words:
        return ()
    return tuple(
        name
        for name in words
        if 2 * len(words[name] & words[variable]) > len(words[name] | words[variable])
    )


def create_default_step(step_type: str, data: Dataset, variable: str) -> Step:
    """Create a step of `step_type` on `variable` or, if that is ineligible, another variable."""
    if step_type == "score":
        return ScoreAnswers(_select_similar_columns(data, variable))
    numeric_names = [name for name, column in data.columns.items() if not column.is_coded]
    categorical_names = [name for name, column in data.columns.items() if column.is_categorical]
    if step_type == "transpose":
        label_names = [name for name in categorical_names if len(data[name].levels) == len(data)]
        columns = (name for name in numeric_names if data[name].kind in (Kind.NUMBER, Kind.LOGICAL))
        return Transpose(tuple(columns), next(iter(label_names), ""))
    eligible_names = {
        "transform": numeric_names,
        "bin": numeric_names,
        "recode": categorical_names + numeric_names,
        "dummies": categorical_names + numeric_names,
        "define": data.names,
    }
    if step_type == "split":
        list_names = [name for name in categorical_names if is_select_all(data[name])]
        if variable in categorical_names and find_separator(data[variable].levels):
            list_names.append(variable)
        eligible_names["split"] = list_names or categorical_names
    if step_type not in eligible_names:
        return STEP_TYPES[step_type]()
    if variable not in eligible_names[step_type]:
        non_binary_names = (name for name in eligible_names[step_type] if not data[name].is_binary)
        variable = next(non_binary_names, next(iter(eligible_names[step_type]), ""))
    if step_type == "define":
        return Define(variable, variable, data[variable].label)
    return STEP_TYPES[step_type](variable=variable)  # type: ignore[call-arg]


def suggest_variable_name(step: Step, data: Dataset) -> str:
    match step:
        case Define():
            return step.variable
        case Transform():
            base_name = f"{step.variable}_" + {
                TransformMethod.RESCALE: "01",
                TransformMethod.CENTRE: "c",
                TransformMethod.STANDARDIZE: "z",
                TransformMethod.SQUARE: "sq",
            }.get(step.method, step.method)
        case Bin() | Recode():
            base_name = f"{step.variable}_{'group' if isinstance(step, Bin) else 'new'}"
        case SaveFitted():
            base_name = step.output_type
        case _:
            base_name = {Scale: "scale", Longer: "value"}.get(type(step), "new")
    return make_unique_names([base_name], data.names)[0]


def create_step_form(step: Step, data: Dataset) -> tuple[str, dict[str, Field]]:
    """Return the dialog title, and the form fields keyed by the field names of `step`."""
    names = [name for name, column in data.columns.items() if column.shapes is None]
    numeric_names = [name for name in names if not data[name].is_coded or data[name].level_codes]

    def create_check_list(title: str, variables: list[str] = names) -> CheckList:
        return CheckList(
            title,
            {
                name: f"{name}  –  {data[name].label}" if data[name].label else name
                for name in variables
            },
        )

    def with_name_field(**fields: Field) -> dict[str, Field]:
        return {"name": TextField("New name"), **fields}

    match step:
        case Compute():
            expression_field = ExpressionField("Expression", names, "such as  (a + b) / 2")
            return "Compute a variable", with_name_field(
                expression=expression_field, seed=SeedField(expression_field)
            )
        case Filter():
            return "Filter rows", {
                "expression": ExpressionField(
                    "Keep rows where", names, 'such as  age >= 18 & party != "Other"'
                )
            }
        case ScoreAnswers():
            return "Order and score answers", {
                "columns": create_check_list(
                    "Variables",
                    list(
                        dict.fromkeys(
                            [*_list_word_columns(data), *filter(data.__contains__, step.columns)]
                        )
                    ),
                ),
                "scores": ScoreField(),
                "result_type": ChoiceField("Result", _SCORED_TYPE_OPTIONS),
                "suffix": TextField("Name ending", "none: replace the variables"),
            }
        case SplitAnswers():
            return "Split select-all answers into dummies", {
                "variable": ChoiceField(
                    "Variable", [name for name in names if data[name].is_coded]
                ),
                "separator": TextField("Separator", "from the data"),
            }
        case Scale():
            item_names = [
                name
                for name in names
                if name in numeric_names or data[name].origin in ("ordered", CHOSEN_ORDER)
            ]
            saved_scoring = CheckField("One range for all; a skipped item adds 0")
            return "Build a scale", with_name_field(
                items=create_check_list("Items", item_names),
                reversed_items=create_check_list("Reverse these items", list(step.items)),
                score=ChoiceField("Score", _SCORE_OPTIONS),
                min_response_count=TextField(
                    "Answers needed", parser=create_integer_parser(1, _MAX_REQUIRED_ANSWERS)
                ),
                lower_bound=TextField("Lowest answer", "from the data", parse_optional_number),
                upper_bound=TextField("Highest answer", "from the data", parse_optional_number),
                item_ranges=ItemRangeField(item_names),
                **({"uses_pooled_scoring": saved_scoring} if step.uses_pooled_scoring else {}),
            )
        case Transform():
            methods = {key: title for key, (title, _) in TRANSFORMS.items()}
            return "Transform a variable", {
                "variable": ChoiceField("Variable", numeric_names),
                "method": ChoiceField("Change", methods),
                **with_name_field(),
            }
        case Bin():
            return "Bin a number", {
                "variable": ChoiceField("Variable", numeric_names),
                "method": ChoiceField("Bins", _BIN_METHOD_OPTIONS),
                "bin_count": TextField(
                    "How many", parser=create_integer_parser(_MIN_BIN_COUNT, _MAX_BIN_COUNT)
                ),
                "cuts": TextField("Cut points", "such as 30, 50, 65", parse_number_list),
                **with_name_field(),
            }
        case Recode():
            return "Recode or merge levels", {
                "variable": ChoiceField("Variable", names),
                **with_name_field(changes=RecodeField()),
            }
        case Dummies():
            return "Make dummies", {"variable": ChoiceField("Variable", names)}
        case Define():
            return "Edit a variable", {
                "variable": ChoiceField("Variable", data.names),
                "name": TextField("Name"),
                "label": TextField("Label"),
                "missing_codes": TextField(
                    "Missing codes", "such as 98, 99", parse_comma_separated
                ),
                "level_order": OrderField(),
            }
        case EditCell():
            return "Edit a cell", {
                "row_number": TextField(
                    "Row number", parser=create_integer_parser(1, _MAX_ROW_NUMBER)
                ),
                "value": TextField(step.variable[:_MAX_FIELD_LABEL_LENGTH], "missing"),
            }
        case EditTable():
            return "Edited cells", {"rows": EditedRowsField(step, data)}
        case DropColumns():
            return "Drop variables", {"columns": create_check_list("Variables to drop", data.names)}
        case Distinct():
            return "Keep one row per key", {"keys": create_check_list("Key")}
        case Exclude():
            if len(step.row_numbers) > _MAX_EDITABLE_ROW_NUMBERS:
                return "Exclude rows", {}
            return "Exclude rows", {
                "row_numbers": TextField("Row numbers", parser=_parse_row_numbers)
            }
        case Wider():
            return "Long to wide", {
                "keys": create_check_list("Key of a case"),
                "names_from": ChoiceField("Names from", names),
                "values": create_check_list("Values to spread"),
            }
        case Longer():
            return "Wide to long", {
                "columns": create_check_list("Variables to stack"),
                "names_to": TextField("Their names go in"),
                "name": TextField("Their values go in"),
            }
        case Transpose():
            return "Transpose", {
                "columns": create_check_list("Variables that become rows"),
                "names_from": ChoiceField(
                    "New names from", {"": "Row numbers", **{name: name for name in names}}
                ),
                "names_to": TextField("Old names go in"),
            }
        case Join():
            other_names = [
                name
                for name, column in step.right_source.data.columns.items()
                if column.shapes is None
            ]
            return f"Join {step.right_source.file_name}", {
                "key": ChoiceField("Key here", names),
                "right_key": ChoiceField("Key there", other_names),
                "duplicate_key_policy": ChoiceField("If a key repeats", _DUPLICATE_KEY_OPTIONS),
                "is_inner_join": CheckField("Drop rows with no match"),
            }
    return "Save fitted values or residuals", {
        "output_type": ChoiceField(
            "Save", {OutputType.FITTED: "Fitted values", OutputType.RESIDUALS: "Residuals"}
        ),
        **with_name_field(),
    }
