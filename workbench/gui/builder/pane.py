"""The model builder. The term lists and the formula editor are two views of one formula."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QMenu, QSplitter, QWidget

from workbench.errors import UserError, format_row_numbers
from workbench.gui.builder.choices import (
    INTERACTION_ORDERS,
    format_variable_title,
    list_new_interactions,
)
from workbench.gui.builder.model_type import ModelTypeRow
from workbench.gui.builder.settings import ModelSettings
from workbench.gui.builder.terms import MAX_TERM_ROWS, TermBox, TermEntry
from workbench.gui.builder.transformations import (
    build_transformed_formulas,
    find_predictor_expression,
)
from workbench.gui.builder.variables import VariableList
from workbench.gui.dialogs.interaction import InteractionDialog
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    add_menu_item,
    create_button,
    create_column_layout,
    create_container,
    create_debounce_timer,
    create_label,
    create_menu_button,
    create_row_layout,
    create_scroll_area,
    escape_mnemonic,
    set_label_text,
)
from workbench.gui.widgets.expression_edit import ExpressionEdit
from workbench.gui.widgets.focus import install_undo_filter
from workbench.language.formula import Formula, Term, format_term_label, parse_formula
from workbench.language.formula_parts import FormulaPart
from workbench.language.outcome_swap import select_outcome
from workbench.language.tree import Expr, find_variable_names, format_expression_label
lazy from workbench.gui.controllers.step_controller import StepController

_SPLITTER_SIZES = (3800, 6200)  # relative heights of the variables and the model


class ModelBuilder(QWidget):
    def __init__(self, state: ProjectState, step_controller: StepController) -> None:
        super().__init__()
        self._state, self._step_controller = state, step_controller
        self.variables = VariableList()
        self.outcome_button = create_button(
            "As outcome", lambda: self._set_outcome(self.variables.selected_names)
        )
        self.predictor_button = create_button(
            "As predictor", lambda: self._add_predictors(self.variables.selected_names)
        )
        self.outcome = TermBox("Outcome", "Double-click or drag a variable")
        self.model_type = ModelTypeRow(state)
        self.family, self.event_level = self.model_type.family, self.model_type.event_level
        self.predictors = TermBox("Predictors", "Double-click or drag variables")
        self.intercept = QCheckBox("Intercept")
        self.interaction_button = create_menu_button(
            "Add interaction", self._populate_interaction_menu
        )
        self.transform_button = create_menu_button("Transform", self._populate_transform_menu)
        self._excluded_rows_label = create_label(style="small", wrap=True)
        self._restore_rows_button = create_button(
            "Put them back", lambda: state.update_model(excluded_rows=()), "link"
        )
        self.formula_edit: ExpressionEdit = ExpressionEdit("Formula")
        self.formula_error = create_label(style="error", wrap=True)
        self.formula_edit.setPlaceholderText("outcome ~ predictor + predictor")
        self.settings = ModelSettings(state)
        self._editor_formula: Formula | None = None
        self._debounce_timer = create_debounce_timer(self, self._apply_formula_text)

        def create_heading(title: str, *widgets: QWidget) -> QBoxLayout:
            return create_row_layout(
                create_label(title, "strong"), None, *widgets, margins=(0, 5, 0, 0)
            )

        variables_layout = create_column_layout(
            create_heading("Variables"),
            self.variables,
            create_row_layout(self.outcome_button, self.predictor_button),
            margins=(13, 4, 13, 4),
            spacing=5,
        )
        variables_layout.setStretch(1, 1)
        body = create_column_layout(
            *(create_heading("Outcome"), self.outcome, self.model_type),
            *(create_heading("Predictors", self.intercept), self.predictors),
            *(
                create_row_layout(self.interaction_button, self.transform_button),
                create_row_layout(self._excluded_rows_label, self._restore_rows_button),
            ),
            *(create_heading("Formula"), self.formula_edit, self.formula_error, self.settings),
            None,
            margins=(13, 0, 13, 2),
            spacing=5,
        )
        # The model's controls scroll separately, so that their height never resizes the list.
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=3)
        splitter.setObjectName("builder")
        splitter.addWidget(create_container(variables_layout))
        splitter.addWidget(create_scroll_area(create_container(body, "builderBody")))
        splitter.setSizes(_SPLITTER_SIZES)
        self.setLayout(create_column_layout(splitter))
        self.setMinimumWidth(290)
        self.setFocusProxy(self.variables.search)
        self._connect_signals()

    def _connect_signals(self) -> None:
        state, variables = self._state, self.variables
        install_undo_filter(variables.search, self.formula_edit)
        variables.selection_activated.connect(self._add_selected_variables)
        variables.selection_changed.connect(self._update_buttons)
        variables.list_view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        variables.list_view.customContextMenuRequested.connect(self._show_context_menu)
        self.outcome.variables_dropped.connect(self._set_outcome)
        self.predictors.variables_dropped.connect(self._add_predictors)
        self.intercept.clicked.connect(
            lambda is_checked: self._set_formula(self._formula.with_intercept(is_checked))
        )
        self.formula_edit.textChanged.connect(self._debounce_timer.start)
        self.formula_edit.submitted.connect(self._apply_formula_text)
        state.data_changed.connect(self._show_data)
        state.changed.connect(self._refresh_controls)
        state.page_ready.connect(self._refresh_controls)

    @property
    def _formula(self) -> Formula:
        return self._state.project.model.formula

    def _set_formula(self, formula: Formula) -> None:
        if formula.outcome == self._formula.outcome:
            self._state.update_model(formula=formula)
        else:
            self._state.update_model(formula=formula, event="")

    def focus_variable_search(self) -> None:
        self.variables.search.setFocus()
        self.variables.search.selectAll()

    def show_interaction_menu(self) -> None:
        menu, anchor = self.interaction_button.menu(), self.interaction_button
        menu.popup(anchor.mapToGlobal(anchor.rect().bottomLeft()))
        menu.setActiveAction(next(action for action in menu.actions() if not action.isSeparator()))

    def _add_selected_variables(self) -> None:
        names = self.variables.selected_names
        if self._formula.outcome is None:
            self._set_outcome(names)
        self._add_predictors(names)

    def _set_outcome(self, names: Sequence[str]) -> None:
        if names:
            self._set_formula(select_outcome(self._formula, names[0]))

    def _get_predictor_expressions(self, names: Sequence[str]) -> list[Expr]:
        """Return the predictor expression for each of `names` that the outcome does not use."""
        formula = self._formula
        outcome_names = () if formula.outcome is None else find_variable_names(formula.outcome)
        return [
            find_predictor_expression(formula, name) for name in names if name not in outcome_names
        ]

    def _add_predictors(self, names: Sequence[str]) -> None:
        if new_terms := [
            (predictor,)
            for predictor in self._get_predictor_expressions(names)
            if (predictor,) not in self._formula.terms
        ]:
            self._add_terms(*new_terms)

    def _add_terms(self, *terms: Term) -> None:
        try:
            self._set_formula(self._formula.add_terms(*terms))
        except UserError as error:
            set_label_text(self.formula_error, str(error))

    def _populate_interaction_menu(self, menu: QMenu) -> None:
        selected_predictors = tuple(self._get_predictor_expressions(self.variables.selected_names))
        for term in list_new_interactions(self._formula, selected_predictors):
            add_menu_item(menu, format_term_label(term), partial(self._add_terms, term))
        menu.addSeparator()
        add_menu_item(menu, "Choose two or three variables…", self._prompt_interaction)

    def _prompt_interaction(self) -> None:
        formula = self._formula
        outcome_names = () if formula.outcome is None else find_variable_names(formula.outcome)
        names = [
            name
            for name in dict.fromkeys((*formula.column_names, *self._state.data.predictor_names))
            if name not in outcome_names
        ]
        InteractionDialog(
            self,
            names,
            lambda selected_names: self._add_terms(
                tuple(self._get_predictor_expressions(selected_names))
            ),
        ).open()

    def _populate_variable_menu(self, variable: Expr, menu: QMenu) -> None:
        formulas = build_transformed_formulas(self._formula, variable, self._state.data)
        for text, formula in formulas.items():
            add_menu_item(menu, text, partial(self._set_formula, formula))
        if not formulas:
            add_menu_item(menu, "Edit this one in the formula", None)
        if variable != self._formula.outcome and len(names := find_variable_names(variable)) == 1:
            menu.addSeparator()
            add_menu_item(menu, "Use as the outcome", partial(self._set_outcome, names))

    def _populate_transform_menu(self, menu: QMenu) -> None:
        formula = self._formula
        for variable in filter(None, (formula.outcome, *formula.variables[:MAX_TERM_ROWS])):
            submenu = menu.addMenu(escape_mnemonic(format_variable_title(variable)))
            submenu.aboutToShow.connect(partial(self._populate_menu_if_empty, variable, submenu))
        if menu.isEmpty():
            add_menu_item(menu, "Add a variable to the model first", None)

    def _populate_menu_if_empty(self, variable: Expr, menu: QMenu) -> None:
        if menu.isEmpty():
            self._populate_variable_menu(variable, menu)

    def _show_context_menu(self, point: QPoint) -> None:
        if not (names := self.variables.selected_names):
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        interaction_term = tuple(self._get_predictor_expressions(names))
        add_menu_item(menu, "Use as the outcome", partial(self._set_outcome, names))
        add_menu_item(menu, "Add as a predictor", partial(self._add_predictors, names))
        add_menu_item(
            menu,
            "Add their interaction",
            partial(self._add_terms, interaction_term)
            if len(interaction_term) in INTERACTION_ORDERS
            else None,
        )
        menu.addSeparator()
        for text, step_type in (
            ("Rename, label, missing codes…", "define"),
            ("Recode…", "recode"),
            ("Transform…", "transform"),
        ):
            add_menu_item(menu, text, partial(self._step_controller.add_step, step_type, names[0]))
        menu.popup(self.variables.list_view.viewport().mapToGlobal(point))

    def _apply_formula_text(self) -> None:
        self._debounce_timer.stop()
        try:
            self._editor_formula = parse_formula(
                self.formula_edit.toPlainText(), self._state.data.predictor_names
            )
        except UserError as error:
            set_label_text(
                self.formula_error,
                f"{error} The results still use the outcome and predictors listed above.",
            )
            return
        set_label_text(self.formula_error, "")
        self._set_formula(self._editor_formula)

    def _update_buttons(self) -> None:
        selected_count = len(self.variables.selected_names)
        self.outcome_button.setEnabled(selected_count == 1)
        self.predictor_button.setEnabled(selected_count > 0)

    def _show_data(self) -> None:
        self.variables.show_data(self._state.data)
        self.formula_edit.set_variable_names(self._state.data.names)

    def _create_term_entry(self, term: Term) -> TermEntry:
        state, formula = self._state, self._formula
        on_remove = partial(self._remove_term, term)
        # A factor without a main effect shows its reference level on the interaction's row.
        factors = [
            variable
            for variable in term
            if variable in state.levels.predictors
            and (len(term) == 1 or (variable,) not in formula.terms)
        ]
        populate_menu = partial(self._populate_variable_menu, term[0]) if len(term) == 1 else None
        title = " × ".join(map(format_variable_title, term))
        if not factors:
            return TermEntry(title, on_remove, populate_menu)
        name, levels = format_expression_label(factors[0]), state.levels.predictors[factors[0]]
        requested_reference = dict(state.project.model.references).get(name, "")

        def set_reference(level: str) -> None:
            state.update_project(
                lambda project: project.with_model(project.model.with_reference(name, level))
            )

        return TermEntry(
            title,
            on_remove,
            populate_menu,
            levels,
            requested_reference if requested_reference in levels else next(iter(levels), ""),
            set_reference,
        )

    def _remove_term(self, term: Term) -> None:
        self._set_formula(self._formula.remove_term(term))

    def _remove_part(self, part: FormulaPart) -> None:
        self._set_formula(self._formula.remove_part(part))

    def _refresh_controls(self) -> None:
        model = self._state.project.model
        formula = model.formula
        outcome_entries = [
            TermEntry(
                format_variable_title(outcome),
                lambda: self._set_formula(self._formula.with_outcome(None)),
                partial(self._populate_variable_menu, outcome),
            )
            for outcome in filter(None, [formula.outcome])
        ]
        self.outcome.show_entries(outcome_entries, len(outcome_entries))
        part_entries = [
            TermEntry(f"{part.capitalize()}: {text}", partial(self._remove_part, part))
            for part, text in formula.parts.format_parts().items()
        ]
        self.predictors.show_entries(
            [*map(self._create_term_entry, formula.terms[:MAX_TERM_ROWS]), *part_entries],
            len(formula.terms) + len(part_entries),
        )
        self.model_type.refresh_controls()
        self.intercept.setChecked(formula.has_intercept)
        set_label_text(
            self._excluded_rows_label,
            f"Without {format_row_numbers(model.excluded_rows)}." if model.excluded_rows else "",
        )
        self._restore_rows_button.setVisible(bool(model.excluded_rows))
        if formula != self._editor_formula:
            self._editor_formula = formula
            self.formula_edit.setPlainText(formula.text if formula != Formula() else "")
            self._debounce_timer.stop()
            set_label_text(self.formula_error, "")
