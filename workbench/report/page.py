"""The page that a view populates.

Each `add_*_control` method adds a control for a setting and returns the setting's current value.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from workbench.errors import UserError, quote_text
from workbench.language.tree import Name
from workbench.project.analysis import Analysis
from workbench.project.project import Project
from workbench.project.references import AxisVariable, CoefficientKey, build_row_key
from workbench.project.view_id import ViewId
from workbench.project.view_settings.base import FigureSubject, SettingKey, Settings
from workbench.report.controls import Control, ControlRow
from workbench.report.figure import Figure
from workbench.report.items import Action, Code, Heading, Note, Statistics, Table
from workbench.report.number_parsing import parse_numbers
from workbench.report.numbers import NumberFormatter
from workbench.stats.fit import FittedModel

type Item = Heading | Table | Note | Statistics | Code | ControlRow
type KeyedItem = Table | Note | Statistics | Code | Figure
type ControlHandler = Callable[[Project, str], Project]


class EmptyViewError(Exception):
    """The view has no content yet. The message states the next step for the user."""


class Plot(NamedTuple):
    key: str  # saved in projects, so it must not change with the label
    label: str
    build: Callable[[], Figure]
    coefficients: tuple[CoefficientKey, ...] = ()  # its subject, unless its own control selects it


class Page:
    def __init__(
        self,
        analysis: Analysis,
        include_slow_results: bool = True,
        view: ViewId = ViewId.SUMMARY,
        settings_types: Collection[type[Settings]] | None = None,
    ) -> None:
        """`settings_types` are the classes that the page may read; None allows all."""
        self.analysis, self.project, self.view = analysis, analysis.project, view
        self.options = self.project.options
        self.formatter = NumberFormatter(self.options.digits)
        # If False, the view skips its slow results and sets `is_partial`.
        self.include_slow_results = include_slow_results
        self.is_partial = False
        self.has_settings_panel = False  # if True, the controls are laid out in a separate column
        self.has_main_figure = False  # if True, the figure gets more width than the items
        self.items: list[Item] = []
        self.figure: Figure | None = None
        self.figure_subject: FigureSubject | None = None  # the key of the figure's options
        self.figure_items: list[Item] = []  # displayed above the figure
        self.figure_option_items: list[Item] = []  # displayed with the figure's options
        self.omission_messages: list[str] = []  # reasons why a model or test is omitted
        # The selections that the page shows, including the defaults.
        self.resolved_choices: dict[SettingKey, object] = {}
        # The stored selections that are not available, and which the defaults have replaced.
        self.unresolved_settings: list[str] = []
        self.figure_choices: set[SettingKey] = set()  # the selections that only the figure uses
        self.inputs: dict[type, Any] = {}  # see `record_input`
        self._settings_types = settings_types
        self._target_items = self.items
        self._has_model = False

    def require_fit(self) -> FittedModel:
        self.analysis.data  # noqa: B018 - StepError takes precedence over EmptyViewError
        if self.project.model.formula.outcome is None:
            raise EmptyViewError(
                "Double-click a variable on the left to make it the outcome, then others to add "
                "them as predictors. You can also drag them, or type a formula."
            )
        self._has_model = True
        return self.analysis.get_fit()

    def add_items(self, *items: Item) -> None:
        self._target_items.extend(items)

    def add_note(self, text: str, tone: Any = "plain", *actions: Action, title: str = "") -> None:
        self.add_items(Note(text, tone, title, actions))

    def add_interpretation(self, text: str, key: str = "interpretation") -> None:
        self.add_items(Note(text, "reading", "Reading", key=key))

    def get_keyed_items(self) -> dict[str, KeyedItem]:
        """Map the key of each item that a report can include to the item, in display order."""
        items: dict[str, KeyedItem] = {
            item.key: item
            for item in self.items
            if not isinstance(item, Heading | ControlRow) and item.key
        }
        if self.figure:
            items[self.figure.key] = self.figure
        return items

    def record_input(self, value: object) -> None:
        """Keep, by its type, a value that items are computed from, for the R script to repeat."""
        self.inputs[type(value)] = value

    def get_input[T](self, input_type: type[T]) -> T:
        value: T = self.inputs[input_type]
        return value

    def _check_declared(self, settings_type: type[Settings]) -> None:
        assert self._settings_types is None or settings_type in self._settings_types, (
            f"{settings_type.__name__} is not in the settings_types of the view {self.view!r}"
        )

    def get_settings[S: Settings](self, settings_type: type[S]) -> S:
        self._check_declared(settings_type)
        return self.project.view_settings.get_group(settings_type)

    def _get_value[T](self, setting: SettingKey, default: T) -> T:
        self._check_declared(setting.settings_type)
        value: T | None = self.project.view_settings.get_value(setting)
        return default if value is None else value

    def resolve_choice[T](self, setting: SettingKey, options: Collection[T], default: T) -> T:
        """Return the stored value of `setting` if it is one of `options`, else `default`."""
        if (value := self._get_value(setting, default)) not in options:
            if value and value != default:
                self.unresolved_settings.append(str(value))
            value = default
        self.resolved_choices[setting] = value
        return value

    def append_to_control_row(self, control: Control | Action) -> None:
        """Append `control` to the current row of controls, or start a new row if necessary."""
        last_item = self._target_items[-1] if self._target_items else None
        if isinstance(last_item, ControlRow) and not any(
            _needs_separate_row(row_control) for row_control in (control, *last_item.controls)
        ):
            self._target_items[-1] = replace(last_item, controls=(*last_item.controls, control))
        else:
            self._target_items.append(ControlRow((control,)))

    def start_control_row(self, disclosure: str = "", is_form: bool = False) -> None:
        self._target_items.append(ControlRow((), disclosure=disclosure, is_form=is_form))

    @contextmanager
    def collect_figure_options(self, title: str = "") -> Iterator[None]:
        """Send the controls that are added to `figure_option_items`, under `title`."""
        previous_items, items = self._target_items, list[Item]()
        self._target_items = items
        try:
            yield
        finally:
            self._target_items = previous_items
        if items:
            self.figure_option_items += [Note(title), *items] if title else items

    def add_control(
        self,
        kind: Any,
        key: str,
        label: str,
        value: str,
        apply: ControlHandler,
        **control_fields: Any,
    ) -> None:
        """Add a control whose handler `apply` may change any part of the project."""
        self.append_to_control_row(Control(kind, key, label, value, apply, **control_fields))

    def _add_setting_control(
        self,
        kind: str,
        setting: SettingKey,
        label: str,
        text: str,
        parse_text: Callable[[str], object],
        **control_fields: Any,
    ) -> None:
        self.add_control(
            kind,
            str(setting),
            label,
            text,
            lambda project, new_text: project.with_setting(setting, parse_text(new_text)),
            **control_fields,
        )

    def add_choice_control[T](
        self,
        setting: SettingKey,
        label: str,
        options: Mapping[T, str] | Sequence[T],
        default: T | None = None,
    ) -> T:
        """Return the selected option. No control is added if there is only one option."""
        labels: dict[T, str] = (
            dict(options)
            if isinstance(options, Mapping)
            else {option: str(option) for option in options}
        )
        value = self.resolve_choice(
            setting, labels, next(iter(labels)) if default is None else default
        )
        if len(labels) > 1:
            self._add_setting_control(
                "choice",
                setting,
                label,
                str(value),
                {str(option): option for option in labels}.__getitem__,
                options=[(str(option), text) for option, text in labels.items()],
            )
        return value

    def add_multiselect_control(
        self, setting: SettingKey, label: str, options: Mapping[str, str], default: Iterable[str]
    ) -> list[str]:
        stored_values = self._get_value(setting, tuple(default))
        selected_values = [value for value in stored_values if value in options]
        self.unresolved_settings += (value for value in stored_values if value not in options)
        self.resolved_choices[setting] = tuple(selected_values)
        self._add_setting_control(
            "several",
            setting,
            label,
            json.dumps(selected_values),
            lambda text: tuple(json.loads(text)),
            options=list(options.items()),
        )
        return selected_values

    def add_checkbox_control(self, setting: SettingKey, label: str) -> bool:
        is_checked = self._get_value(setting, False)
        self._add_setting_control("check", setting, label, "yes" if is_checked else "", bool)
        return is_checked

    def add_text_control(
        self, setting: SettingKey, label: str, default: str = "", hint: str = ""
    ) -> str:
        text = self._get_value(setting, default)
        self._add_setting_control("entry", setting, label, text, str, hint=hint)
        return text

    def add_number_list_control(
        self, setting: SettingKey, label: str, hint: str = ""
    ) -> tuple[float, ...]:
        values = self._get_value(setting, tuple[float, ...]())
        self._add_setting_control(
            "entry",
            setting,
            label,
            ", ".join(map(_format_entry, values)),
            lambda text: tuple(parse_numbers(text, label)),
            hint=hint,
        )
        return values

    def add_number_control(self, setting: SettingKey, label: str, default: float) -> float:
        def parse_number(text: str) -> float:
            if len(values := parse_numbers(text, label) or [default]) > 1:
                raise UserError(
                    f"{quote_text(label)} takes one number, but {len(values)} were given. Use a "
                    "point as the decimal separator."
                )
            return values[0]

        value = self._get_value(setting, default)
        self._add_setting_control("entry", setting, label, _format_entry(value), parse_number)
        return value

    def add_slider_control[T: float](
        self,
        setting: SettingKey,
        label: str,
        value: T,
        stops: Iterable[T],
        format_value: Callable[[T], str],
    ) -> None:
        """Add a slider over `stops` and `value`, which is its current position."""
        self._add_setting_control(
            "slider",
            setting,
            label,
            str(value),
            type(value),
            options=[(str(stop), format_value(stop)) for stop in sorted({value, *stops})],
        )

    def add_figures(self, *plots: Plot) -> None:
        """Add a plot selector, and set `figure` from the selected one of `plots`.

        Controls that its builder adds, and the message of a UserError that it raises, go to
        `figure_items`.
        """
        view, selected_key = self.view, self.project.view_settings.plots.get(self.view)
        plot = next((plot for plot in plots if plot.key == selected_key), plots[0])
        page_settings = set(self.resolved_choices)
        self._target_items = self.figure_items
        try:
            if len(plots) > 1:
                self.add_control(
                    "choice",
                    "plot",
                    "Plot",
                    plot.key,
                    lambda project, key: project.with_plot(view, key),
                    options=[(option.key, option.label) for option in plots],
                )
            figure = plot.build()
            figure.key = f"plot.{plot.key}"
            self.figure_subject = self._build_figure_subject(plot, page_settings)
            options = self.project.view_settings.get_figure_options(self.figure_subject)
            self.figure = figure.with_options(options, self.analysis.data)
        except UserError as error:
            self.add_note(str(error), "advice")
        finally:
            self._target_items = self.items
            self.figure_choices = self.resolved_choices.keys() - page_settings

    def _build_figure_subject(self, plot: Plot, page_settings: set[SettingKey]) -> FigureSubject:
        """`page_settings` were resolved before the plot's own controls."""
        outcome = self.project.model.formula.outcome if self._has_model else None
        terms = [] if outcome is None else [build_row_key([outcome])]
        coefficients = list(plot.coefficients)
        for setting, value in self.resolved_choices.items():
            if AxisVariable in setting.value_types:
                terms.append(build_row_key([Name(str(value))]))
            elif CoefficientKey in setting.value_types and setting not in page_settings:
                coefficients.append(str(value))
        return FigureSubject(self.view, plot.key, tuple(terms), tuple(coefficients))


def _format_entry(value: float) -> str:
    return f"{value:.15g}"


def _needs_separate_row(control: Control | Action) -> bool:
    return isinstance(control, Control) and control.kind == "lines"
