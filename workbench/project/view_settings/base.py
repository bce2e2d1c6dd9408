"""The base class of settings, the address of one setting, and the settings of all views."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, get_args, override

from workbench.project.figure_options import FigureOptions
from workbench.project.references import CoefficientKey, RowKey, SeriesName
from workbench.project.view_id import ViewId


@dataclass(frozen=True)
class Settings:
    """Control values that one view has, or that several share.

    Every field has a default. A field that names a variable, a level, a term or a model has a type
    from `references`. A subclass needs a record in `settings_schema`.
    """

    is_undoable: ClassVar[bool] = False  # True if a change is an edit, and not a selection


@dataclass(frozen=True)
class SettingKey:
    """Addresses a field of a settings class or, with `entry_key`, one entry of a frozendict."""

    settings_type: type[Settings]
    field_name: str
    entry_key: str | None = None

    @property
    def value_types(self) -> tuple[object, ...]:
        """The annotation of the field, and its arguments."""
        [field] = (field for field in fields(self.settings_type) if field.name == self.field_name)
        return field.type, *get_args(field.type)

    @override
    def __str__(self) -> str:
        suffix = "" if self.entry_key is None else f"[{self.entry_key}]"
        return f"{self.settings_type.__name__}.{self.field_name}{suffix}"


@dataclass(frozen=True)
class FigureSubject:
    """A plot of a view, and what is on its axes. Titles and limits apply to one subject only."""

    view: ViewId
    plot: str
    terms: tuple[RowKey, ...] = ()
    coefficients: tuple[CoefficientKey, ...] = ()


@dataclass(frozen=True)
class CustomFigure:
    subject: FigureSubject
    options: FigureOptions


@dataclass(frozen=True)
class ViewSettings:
    """The settings that differ from their defaults, with at most one value of each class."""

    groups: tuple[Settings, ...] = ()
    plots: frozendict[ViewId, str] = frozendict()  # the key of the plot that each view shows
    figures: tuple[CustomFigure, ...] = ()
    group_colours: tuple[tuple[SeriesName, str], ...] = ()  # shared by all figures

    def __post_init__(self) -> None:
        """Normalize `groups`, so that equal settings compare equal. The last of a class is kept."""
        groups = {type(group).__name__: group for group in self.groups}
        changed_groups = (group for _, group in sorted(groups.items()) if group != type(group)())
        object.__setattr__(self, "groups", tuple(changed_groups))

    def get_group[S: Settings](self, settings_type: type[S]) -> S:
        return next(
            (group for group in self.groups if isinstance(group, settings_type)), settings_type()
        )

    def with_groups(self, *groups: Settings) -> ViewSettings:
        return replace(self, groups=(*self.groups, *groups))

    def get_value(self, key: SettingKey) -> Any:
        """Return the value at `key`, or None if its frozendict has no such entry."""
        value = getattr(self.get_group(key.settings_type), key.field_name)
        return value if key.entry_key is None else value.get(key.entry_key)

    def with_value(self, key: SettingKey, value: object) -> ViewSettings:
        """Store `value` at `key`. None deletes the entry of a frozendict."""
        group = self.get_group(key.settings_type)
        if key.entry_key is not None:
            entries = getattr(group, key.field_name) | {key.entry_key: value}
            value = frozendict(entry for entry in entries.items() if entry[1] is not None)
        return self.with_groups(replace(group, **{key.field_name: value}))

    def with_plot(self, view: ViewId, plot: str) -> ViewSettings:
        return replace(self, plots=self.plots | {view: plot})

    def get_figure_options(self, subject: FigureSubject) -> FigureOptions:
        options = next(
            (figure.options for figure in self.figures if figure.subject == subject),
            FigureOptions(),
        )
        return replace(options, colours=(*options.colours, *self.group_colours))

    def with_figure_options(self, subject: FigureSubject, options: FigureOptions) -> ViewSettings:
        """Store `options` for `subject`. The colours of named series replace `group_colours`."""
        if options == self.get_figure_options(subject):
            return self
        group_colours = tuple(pair for pair in options.colours if pair[0])
        options = replace(options, colours=tuple(pair for pair in options.colours if not pair[0]))
        figures = [figure for figure in self.figures if figure.subject != subject]
        if options != FigureOptions():
            figures.append(CustomFigure(subject, options))
        return replace(self, figures=tuple(figures), group_colours=group_colours)

    def get_undoable(self) -> ViewSettings:
        """Return the part whose changes can be undone and need saving."""
        groups = tuple(group for group in self.groups if group.is_undoable)
        return replace(self, groups=groups, plots=frozendict())

    def select_view(self, view: ViewId, types: Collection[type[Settings]]) -> ViewSettings:
        """Return the part that belongs to `view`, whose settings classes are `types`."""
        return ViewSettings(
            tuple(group for group in self.groups if type(group) in types),
            frozendict(entry for entry in self.plots.items() if entry[0] == view),
            tuple(figure for figure in self.figures if figure.subject.view == view),
        )

    def with_view(
        self, view: ViewId, types: Collection[type[Settings]], settings: ViewSettings
    ) -> ViewSettings:
        """Replace the part that `select_view(view, types)` returns by that part of `settings`."""
        selected = settings.select_view(view, types)
        return ViewSettings(
            (*(group for group in self.groups if type(group) not in types), *selected.groups),
            frozendict(entry for entry in self.plots.items() if entry[0] != view) | selected.plots,
            (
                *(figure for figure in self.figures if figure.subject.view != view),
                *selected.figures,
            ),
            self.group_colours,
        )
