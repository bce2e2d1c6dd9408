"""The section of the Cross-validation view that scores a train/test split or a second file."""

from workbench.errors import UserError
from workbench.project.option_parsing import with_seed
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.compare import ValidationSettings
from workbench.report.column_format import assign_key, build_unitless_cell
from workbench.report.descriptions import (
    describe_weights,
    format_sentence,
    join_sentences,
)
from workbench.report.fold_descriptions import describe_holdout_units, get_observation_noun
from workbench.report.items import Cell, Row, Table
from workbench.report.model_selection import (
    add_model_selection_control,
    filter_comparable_models,
    get_model_ids,
)
from workbench.report.numbers import build_count_cell
from workbench.report.page import Page
from workbench.report.prediction_file import select_prediction_data
from workbench.stats.fit import FittedModel
from workbench.stats.resampling.scoring import PredictionScore, score_on_common_rows
from workbench.stats.resampling.train_test_split import score_train_test_split


def add_seed_control(page: Page) -> None:
    page.add_control("entry", "seed", "Seed", str(page.options.seed), with_seed)


def _describe_skill(fit: FittedModel) -> tuple[str, str]:
    """Return the title and the definition of `PredictionScore.r_squared`."""
    if fit.model_frame.outcome_categories:
        loss_label = next(iter(fit.family.loss_labels.values()))
        return (
            "Pseudo-R²",
            f"Pseudo-R² is 1 − {loss_label} / that of the scored rows’ own category proportions.",
        )
    if "brier" in fit.family.loss_labels:
        return (
            "Brier skill",
            "Brier skill is 1 − Brier score / that of the scored rows’ own event rate.",
        )
    return "R²", "R² is against the scored rows’ own mean."


def add_held_out_section(page: Page) -> None:
    training_proportion = (
        page.add_number_control(
            SettingKey(ValidationSettings, "training_percent"),
            "Train on (%)",
            ValidationSettings.training_percent,
        )
        / 100
    )
    add_seed_control(page)
    models = filter_comparable_models(page, add_model_selection_control(page))
    prediction_data = select_prediction_data(page)
    if not 0 < training_proportion < 1:
        raise UserError(
            f"“Train on (%)” must be greater than 0 and less than 100, "
            f"but is {100 * training_proportion:g}."
        )
    fits = dict(zip(models, page.analysis.fit_on_common_rows(list(models.values())), strict=True))
    first_fit = next(iter(fits.values()))
    skill_title, skill_note = _describe_skill(first_fit)
    model_ids = get_model_ids(page.project)

    def build_score_cells(name: str, subset_name: str, score: PredictionScore) -> list[Cell]:
        cells = {
            "n": build_count_cell(score.row_count),
            "not scored": build_count_cell(score.skipped_row_count),
            **{measure: page.formatter(loss) for measure, loss in score.mean_losses.items()},
            "skill": build_unitless_cell(page.formatter, score.r_squared),
        }
        return [
            assign_key(cell, "", model_ids[name], subset_name, word) for word, cell in cells.items()
        ]

    def build_score_table(
        key: str,
        title: str,
        scores: dict[str, dict[str, PredictionScore]],
        note: str,
        is_weighted: bool,
    ) -> Table:
        weights_note = format_sentence(describe_weights(first_fit))
        if weights_note and not is_weighted:
            weights_note = (
                f"The file has no {first_fit.spec.weights}, so the scores are unweighted."
            )
        count_title = f"{get_observation_noun(first_fit).capitalize()}s" if is_weighted else "Rows"
        rows = []
        for name, scores_by_subset in scores.items():
            rows.append(Row([name], "heading"))
            rows += [
                Row([subset_name, *build_score_cells(name, subset_name, score)], "indent")
                for subset_name, score in scores_by_subset.items()
            ]
        return Table(
            title,
            ["", count_title, "Not scored", *first_fit.family.loss_labels.values(), skill_title],
            rows,
            [join_sentences(note, skill_note, weights_note)],
            key=key,
        )

    if prediction_data is not None:
        scores = dict(
            zip(fits, score_on_common_rows(list(fits.values()), prediction_data), strict=True)
        )
        page.add_items(
            build_score_table(
                "other-file",
                "The other file",
                {name: {"other file": score} for name, score in scores.items()},
                "Rows are scored where every model can predict them.",
                first_fit.spec.weights in prediction_data,
            )
        )
    units = page.analysis.get_holdout_units(list(fits.values()))
    training_scores, test_scores = score_train_test_split(
        list(fits.values()), units, training_proportion, page.options.seed
    )
    scores_by_model = {
        name: {"training": training_score, "test": test_score}
        for name, training_score, test_score in zip(fits, training_scores, test_scores, strict=True)
    }
    page.add_items(
        build_score_table(
            "split",
            "A train/test split",
            scores_by_model,
            join_sentences(
                ""
                if units.group_indices is None
                else f"Whole {units.unit_type}s go to one side, so the percentage is of "
                f"{units.unit_type}s and not of rows.",
                describe_holdout_units(units),
                f"The split is that of R’s sample() after set.seed({page.options.seed})."
                if units.uses_r_generator
                else "",
            ),
            is_weighted=True,
        )
    )
