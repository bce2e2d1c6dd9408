"""The builder's collapsible sections: inference, weights and clusters, and cross-validation."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFormLayout, QWidget

from workbench.errors import UserError, format_count
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    ComboBox,
    DebouncedLineEdit,
    ElidedLabel,
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    create_separator,
    set_label_text,
)
from workbench.gui.widgets.focus import scroll_into_view
from workbench.project.option_parsing import with_confidence_level, with_fold_count, with_seed
from workbench.project.project import Project
from workbench.report.descriptions import ALTERNATIVE_LABELS
from workbench.report.numbers import format_percent
from workbench.stats.design.weights import suggest_weight_type
from workbench.stats.estimators.registry import ESTIMATORS, FAMILIES, find_estimator
from workbench.stats.spec import Alternative, CovarianceType, WeightType

_WEIGHT_TYPE_LABELS = {
    WeightType.SAMPLING: "Sampling (survey)",
    WeightType.FREQUENCY: "Frequency (counts)",
    WeightType.PRECISION: "Precision (as R’s lm)",
}
_WEIGHT_TYPE_HINTS = {
    WeightType.SAMPLING: "A row is one case; errors are robust.",
    WeightType.FREQUENCY: "A row is that many observations.",
    WeightType.PRECISION: "A weight is 1 / the row’s variance.",
}
_WEIGHT_HINT_ROW = 2
_DECIMAL_DIGIT_OPTIONS = range(2, 9)
_SCROLL_DELAY_MS = 20  # lets the layout update before an expanded section is scrolled into view


class CollapsibleSection(QWidget):
    def __init__(self, title: str, fields: dict[str, QWidget]) -> None:
        super().__init__()
        self._title = title
        self.header, self.summary, self.error = (
            create_button(f"▸ {title}", self._toggle_expanded, "section", title),
            ElidedLabel("small"),
            create_label(style="error", wrap=True),
        )
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.error.hide()
        self.form = QFormLayout()
        self.form.setContentsMargins(12, 0, 0, 8)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for text, widget in fields.items():
            self.form.addRow(create_label(text, "muted"), widget)
        self.form.addRow(self.error)
        self._body = create_container(self.form)
        self._body.hide()
        header_layout = create_row_layout(self.header, self.summary)
        header_layout.setStretch(1, 1)
        self.setLayout(
            create_column_layout(create_separator(), header_layout, self._body, spacing=0)
        )

    def _toggle_expanded(self) -> None:
        is_expanding = self._body.isHidden()
        self._body.setVisible(is_expanding)
        self.header.setText(f"{'▾' if is_expanding else '▸'} {self._title}")
        if is_expanding:
            QTimer.singleShot(_SCROLL_DELAY_MS, self, partial(scroll_into_view, self._body))


class ModelSettings(QWidget):
    def __init__(self, state: ProjectState) -> None:
        super().__init__()
        self._state = state
        self.confidence_level, self.alternative, self.covariance_type = (
            DebouncedLineEdit("Confidence level"),
            ComboBox("Alternative"),
            ComboBox("Standard errors"),
        )
        self.digits = ComboBox("Decimal places")
        self.weights, self.weight_type, self.cluster = (
            ComboBox("Weights"),
            ComboBox("Kind of weights"),
            ComboBox("Cluster by"),
        )
        self.folds, self.seed = (
            DebouncedLineEdit("Number of folds"),
            DebouncedLineEdit("Seed of the folds"),
        )
        self.folds.setPlaceholderText("leave one out")
        self.inference = CollapsibleSection(
            "Inference",
            {
                "Confidence": self.confidence_level,
                "Tests": self.alternative,
                "Std. errors": self.covariance_type,
                "Decimals": self.digits,
            },
        )
        self.design = CollapsibleSection(
            "Weights and clusters",
            {"Weights": self.weights, "Kind": self.weight_type, "Cluster by": self.cluster},
        )
        self.weight_hint = create_label(style="small", wrap=True)
        self.design.form.insertRow(_WEIGHT_HINT_ROW, self.weight_hint)
        self.validation = CollapsibleSection(
            "Cross-validation", {"Folds": self.folds, "Seed": self.seed}
        )
        self.setLayout(
            create_column_layout(self.inference, self.design, self.validation, spacing=0)
        )
        self.confidence_level.text_committed.connect(
            partial(self._apply_option_text, self.inference, with_confidence_level)
        )
        self.folds.text_committed.connect(
            partial(self._apply_option_text, self.validation, with_fold_count)
        )
        self.seed.text_committed.connect(
            partial(self._apply_option_text, self.validation, with_seed)
        )
        self.alternative.value_selected.connect(
            lambda alternative: state.update_project(
                lambda project: project.with_options(alternative=Alternative(alternative))
            )
        )
        self.digits.value_selected.connect(
            lambda digits: state.update_project(
                lambda project: project.with_options(digits=int(digits))
            )
        )
        self.covariance_type.value_selected.connect(
            lambda covariance_type: (
                None
                if covariance_type == "cluster"
                else state.update_model(covariance_type=CovarianceType(covariance_type), cluster="")
            )
        )
        self.cluster.value_selected.connect(lambda name: state.update_model(cluster=name))
        self.weights.value_selected.connect(self._select_weight_variable)
        self.weight_type.value_selected.connect(
            lambda weight_type: self._set_weights(
                state.project.model.weights, WeightType(weight_type)
            )
        )
        state.changed.connect(self._refresh_controls)
        state.data_changed.connect(self._refresh_controls)

    def _apply_option_text(
        self,
        section: CollapsibleSection,
        parse_option: Callable[[Project, str], Project],
        text: str,
    ) -> None:
        try:
            self._state.update_project(lambda project: parse_option(project, text))
            set_label_text(section.error, "")
        except UserError as error:
            set_label_text(section.error, str(error))

    def _select_weight_variable(self, name: str) -> None:
        model, data = self._state.project.model, self._state.data
        if name != model.weights:
            self._set_weights(
                name, suggest_weight_type(data[name]) if name in data else WeightType.SAMPLING
            )

    def _set_weights(self, name: str, weight_type: WeightType) -> None:
        self._state.update_model(weights=name, weight_type=weight_type, has_converted_weights=False)

    def _refresh_controls(self) -> None:
        model, options, columns = (
            self._state.project.model,
            self._state.project.options,
            self._state.data.columns,
        )
        self.confidence_level.set_text(format_percent(options.confidence_level))
        self.alternative.set_options(ALTERNATIVE_LABELS.items(), options.alternative)
        self.digits.set_options(
            ((str(digits), str(digits)) for digits in _DECIMAL_DIGIT_OPTIONS), str(options.digits)
        )
        estimator = find_estimator(model) or ESTIMATORS[0]
        offered_types = estimator.list_covariance_types(model)
        family = FAMILIES.get(model.family, estimator.family)
        applied_weight_type = family.resolve_weight_type(model).weight_type
        covariance_options: list[tuple[str, str]] = [
            (name, name if name == CovarianceType.CLASSICAL else f"robust ({name})")
            for name in CovarianceType
            if name in offered_types or name == model.effective_covariance_type
        ]
        if model.cluster:
            covariance_options.append(("cluster", "clustered"))
        self.covariance_type.set_options(
            covariance_options, "cluster" if model.cluster else model.effective_covariance_type
        )
        self.weights.set_options(
            [
                ("", "none"),
                *(
                    (name, name)
                    for name, data_column in columns.items()
                    if not data_column.is_coded
                ),
            ],
            model.weights,
        )
        self.weight_type.set_options(
            (
                (weight_type, label)
                for weight_type, label in _WEIGHT_TYPE_LABELS.items()
                if weight_type != WeightType.PRECISION or family.has_free_dispersion
            ),
            applied_weight_type,
        )
        set_label_text(
            self.weight_hint,
            _WEIGHT_TYPE_HINTS[applied_weight_type] if model.weights else "",
        )
        self.weight_type.setEnabled(bool(model.weights))
        self.cluster.set_options(
            [
                ("", "none"),
                *(
                    (name, name)
                    for name, data_column in columns.items()
                    if data_column.shapes is None
                ),
            ],
            model.cluster,
        )
        self.folds.set_text(str(options.fold_count or ""))
        self.seed.set_text(str(options.seed))
        self.inference.summary.setText(
            f"{format_percent(options.confidence_level)}, {options.alternative}, "
            f"{'clustered' if model.cluster else model.effective_covariance_type}"
        )
        weights_text = model.weights and f"{model.weights} ({applied_weight_type})"
        self.design.summary.setText(
            ", ".join(filter(None, (weights_text, model.cluster))) or "none"
        )
        self.validation.summary.setText(
            "leave one out"
            if options.fold_count is None
            else f"{format_count(options.fold_count, 'fold')}, seed {options.seed}"
        )
