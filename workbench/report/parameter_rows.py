"""The rows in which a table or a plot shows the parameters of several models."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from workbench.data.answer_scales import find_scale_levels
from workbench.data.dataset import Dataset
from workbench.errors import format_list
from workbench.language.tree import Expr, deparse
from workbench.project.references import LEVEL_SEPARATOR, TERM_SEPARATOR, RowKey, build_row_key
from workbench.report.coefficients import format_level_label, format_parameter_name
from workbench.report.names import format_term_name, quote_name
from workbench.report.regression_table_style import RowLayout
from workbench.stats.design.terms import BoundTerm, Variable
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import ROLE_GROUPS, ParameterRole

INTERCEPT_KEY = build_row_key(())
MIN_COLLAPSED_DUMMIES = 20  # a term with at least this many dummies is collapsed by default
_MIN_DESCRIPTIVE_LENGTH = 4
# Matches a level that does not identify its variable.
_GENERIC_LEVEL_PATTERN = re.compile(
    r"^\W|\d|\b(?:yes|not?|none|true|false|(?:low|high|small|large)(?:e?r|e?st)?|medium|middle"
    r"|more|less|some|same|never|always|before|after|selected|checked|mentioned)\b",
    re.IGNORECASE,
)

type _Levels = tuple[tuple[str, str], ...]  # sorted (variable, level) pairs


class RowType(Enum):
    HEADING = auto()
    REFERENCE = auto()
    COLLAPSED = auto()
    PARAMETER = auto()


@dataclass(frozen=True)
class ParameterRow:
    row_type: RowType
    key: RowKey
    label: str
    # Maps the index of each fit that has the row to that of its parameter.
    parameter_indices: dict[int, int] = field(default_factory=dict)
    heading: str = ""  # the label of the heading under which the row is indented
    canonical_key: RowKey = ""  # like `key`, but equal for `a:b` and `b:a`


@dataclass(frozen=True)
class TermGroup:
    """The identically coded terms of several fits."""

    term: BoundTerm  # of the first fit that has it
    columns: dict[_Levels, dict[int, int]] = field(default_factory=dict)

    @property
    def key(self) -> RowKey:
        return build_row_key(self.term.term)


def _get_coding(term: BoundTerm) -> frozenset[tuple[Expr, tuple[str, ...]]]:
    """Return the variables of `term`, each with the reference level that it omits."""
    pairs = zip(term.variables, term.level_offsets, strict=True)
    return frozenset((variable.expression, variable.levels[:offset]) for variable, offset in pairs)


def group_terms(fits: Iterable[FittedModel], order: Sequence[RowKey] = ()) -> list[TermGroup]:
    """Return the distinct terms of `fits`, by `order` and then by degree, the intercept last."""
    groups: dict[object, TermGroup] = {}
    for fit_index, fit in enumerate(fits):
        for term, column_slice in fit.design.column_slices.items():
            if fit.parameters[column_slice.start].role != ParameterRole.COEFFICIENT:
                continue
            group = groups.setdefault(_get_coding(term), TermGroup(term))
            variable_texts = list(map(deparse, term.term))
            for index, levels in enumerate(term.list_column_levels(), column_slice.start):
                pairs = tuple(sorted(zip(variable_texts, levels, strict=True)))
                group.columns.setdefault(pairs, {})[fit_index] = index
    # A term that is added later goes above an intercept that is in the last row.
    ranked_keys = order[:-1] if order and order[-1] == INTERCEPT_KEY else order
    ranks = {key: index for index, key in enumerate(ranked_keys)}
    return sorted(
        groups.values(),
        key=lambda group: (ranks.get(group.key, len(ranks)), len(group.term.term) or math.inf),
    )


def list_large_terms(groups: Iterable[TermGroup]) -> list[RowKey]:
    return [group.key for group in groups if group.term.column_count >= MIN_COLLAPSED_DUMMIES]


def _has_descriptive_levels(levels: Sequence[str]) -> bool:
    """Return whether `levels` read without their variable's name, as "Democrat" does."""
    return not find_scale_levels(levels) and all(
        len(level) >= _MIN_DESCRIPTIVE_LENGTH and not _GENERIC_LEVEL_PATTERN.search(level)
        for level in levels
    )


class ParameterRows:
    """Lays out the parameters of `fits`, which have one dataset."""

    def __init__(self, fits: Sequence[FittedModel], layout: RowLayout) -> None:
        self._data: Dataset = fits[0].model_frame.data
        self._layout = layout
        self._groups = group_terms(fits, layout.order)
        self._coding_counts = Counter(group.key for group in self._groups)
        self._standalone_factors = self._find_standalone_factors()
        self._references: dict[tuple[Expr, str], None] = {}  # of the visible terms
        self._named_references: set[tuple[Expr, str]] = set()  # those that a row names
        self.hidden_labels: dict[RowKey, str] = {}
        self.rows = [row for group in self._groups for row in self._iter_term_rows(group)]
        for role, (_, title) in ROLE_GROUPS.items():
            self.rows += self._iter_role_rows(fits, role, title)

    def _find_standalone_factors(self) -> set[Expr]:
        """Return the factors whose levels are displayed without the factor's name."""
        levels_by_factor: dict[Expr, dict[str, None]] = {}
        for group in self._groups:
            for variable in group.term.variables:
                levels_by_factor.setdefault(variable.expression, {}).update(
                    dict.fromkeys(variable.levels)
                )
        counts = Counter(level for levels in levels_by_factor.values() for level in levels)
        return {
            factor
            for factor, levels in levels_by_factor.items()
            if levels
            and not self._layout.labels.get(build_row_key([factor]))
            and all(counts[level] == 1 for level in levels)
            and _has_descriptive_levels(list(levels))
        }

    def _format_term_label(self, term: Sequence[Expr]) -> str:
        labels = self._layout.labels
        custom_labels = [labels.get(build_row_key([variable])) for variable in term]
        if not any(custom_labels):
            return labels.get(build_row_key(term)) or format_term_name(self._data, term)
        return labels.get(build_row_key(term)) or TERM_SEPARATOR.join(
            label or format_term_name(self._data, [variable])
            for variable, label in zip(term, custom_labels, strict=True)
        )

    def _get_custom_level_label(self, variable: Variable, level: str) -> str:
        key = build_row_key([variable.expression]) + LEVEL_SEPARATOR + level
        return self._layout.labels.get(key, "")

    def _format_flat_label(self, term: BoundTerm, levels: Sequence[str]) -> str:
        """Return a label that needs no heading: "Age × Democrat" or "Married: Yes"."""

        def format_part(variable: Variable, level: str) -> str:
            name = self._format_term_label([variable.expression])
            if not variable.levels:
                return name
            is_standalone = variable.expression in self._standalone_factors
            return self._get_custom_level_label(variable, level) or (
                level if is_standalone else f"{name}: {format_level_label([level])}"
            )

        return TERM_SEPARATOR.join(map(format_part, term.variables, levels, strict=True))

    def _needs_heading(self, group: TermGroup) -> bool:
        term, layout = group.term, self._layout
        if term.is_numeric:
            return False
        if layout.include_reference_rows or self._coding_counts[group.key] > 1:
            return True
        if len(term.variables) > 1 and layout.labels.get(group.key):
            return True
        if len(group.columns) == 1:
            return False
        factors = {variable.expression for variable in term.variables if variable.levels}
        if not factors <= self._standalone_factors:
            return True
        # The levels of two factors would read as one list.
        return len(term.variables) == 1 and any(
            len(other.term.variables) == 1 and len(other.columns) > 1
            for other in self._groups
            if other is not group and other.key not in (*layout.hidden_keys, *layout.collapsed_keys)
        )

    def _iter_term_rows(self, group: TermGroup) -> Iterator[ParameterRow]:
        term, key, layout = group.term, group.key, self._layout
        label = self._format_term_label(term.term)
        if key in layout.hidden_keys:
            self.hidden_labels[key] = label
            return
        any_indices = {fit: j for column in group.columns.values() for fit, j in column.items()}
        if key in layout.collapsed_keys:
            yield ParameterRow(RowType.COLLAPSED, key, label, any_indices)
            return
        references = [
            (variable.expression, variable.levels[0])
            for variable, offset in zip(term.variables, term.level_offsets, strict=True)
            if variable.levels and offset
        ]
        self._references |= dict.fromkeys(references)
        heading = label if self._needs_heading(group) else ""
        if heading and len(term.variables) == len(references) == 1:
            self._named_references.update(references)
            level = references[0][1]
            name = self._get_custom_level_label(term.variables[0], level)
            name = name or format_level_label([level])
            if layout.include_reference_rows:
                yield ParameterRow(RowType.HEADING, key, label)
                reference_key = key + LEVEL_SEPARATOR + level
                yield ParameterRow(RowType.REFERENCE, reference_key, name, any_indices, heading)
            else:
                yield ParameterRow(RowType.HEADING, key, f"{label} (reference: {name})")
        elif heading:
            yield ParameterRow(RowType.HEADING, key, label)
        for pairs, indices in group.columns.items():
            if term.is_numeric:
                yield ParameterRow(RowType.PARAMETER, key, label, indices, canonical_key=key)
            elif row := self._build_level_row(group, pairs, indices, heading):
                yield row

    def _build_level_row(
        self, group: TermGroup, pairs: _Levels, indices: dict[int, int], heading: str
    ) -> ParameterRow | None:
        term = group.term
        levels = [dict(pairs)[deparse(variable)] for variable in term.term]
        key, canonical_key = (
            group.key + LEVEL_SEPARATOR + format_level_label(row_levels)
            for row_levels in (levels, [level for _, level in pairs])
        )
        custom_levels = [
            self._get_custom_level_label(variable, level) or level
            for variable, level in zip(term.variables, levels, strict=True)
        ]
        label = self._layout.labels.get(key) or (
            format_level_label(custom_levels) if heading else self._format_flat_label(term, levels)
        )
        if key in self._layout.hidden_keys:
            self.hidden_labels[key] = f"{heading}: {label}" if heading else label
            return None
        return ParameterRow(RowType.PARAMETER, key, label, indices, heading, canonical_key)

    def _iter_role_rows(
        self, fits: Sequence[FittedModel], role: ParameterRole, title: str
    ) -> Iterator[ParameterRow]:
        layout, group_key = self._layout, build_role_key(role)
        heading = layout.labels.get(group_key) or title
        rows: dict[RowKey, ParameterRow] = {}
        for fit_index, fit in enumerate(fits):
            for index in fit.get_parameter_indices(role):
                key = group_key + LEVEL_SEPARATOR + fit.parameters[index].name
                label = layout.labels.get(key) or format_parameter_name(fit, index)
                row = ParameterRow(RowType.PARAMETER, key, label, {}, heading, key)
                rows.setdefault(key, row).parameter_indices[fit_index] = index
        if rows and group_key in layout.hidden_keys:
            self.hidden_labels[group_key] = heading
        elif rows:
            yield ParameterRow(RowType.HEADING, group_key, heading)
            for key, row in rows.items():
                if key in layout.hidden_keys:
                    self.hidden_labels[key] = f"{heading}: {row.label}"
                else:
                    yield row

    def describe_references(self, include_named: bool = False) -> str:
        """Name the reference levels; those that a row names only if `include_named`."""
        texts = [
            f"{quote_name(self._layout.labels.get(key) or format_level_label([level]))} "
            f"({self._format_term_label([factor])})"
            for factor, level in self._references
            if include_named or (factor, level) not in self._named_references
            for key in [build_row_key([factor]) + LEVEL_SEPARATOR + level]
        ]
        title = "Reference" if len(texts) == 1 else "Reference levels"
        return f"{title}: {format_list(texts, len(texts))}." if texts else ""


def build_role_key(role: ParameterRole) -> RowKey:
    """The brackets make the key an invalid expression, so it is never that of a term."""
    return f"[{role}]"
