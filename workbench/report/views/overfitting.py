"""Overfitting view: training and held-out errors as the model's terms are added in order."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from workbench.errors import format_list
from workbench.project.references import build_row_key
from workbench.report.descriptions import (
    join_sentences,
)
from workbench.report.error_table import add_error_table, add_fold_controls
from workbench.report.figure import Axis, Figure, Layer, Line, Points
from workbench.report.fold_descriptions import get_loss_label
from workbench.report.names import format_term_name, quote_name
from workbench.report.page import EmptyViewError, Page, Plot
from workbench.stats.resampling.cross_validation import CrossValidationResult, find_lowest_errors

MAX_TERM_STEPS = 12
_MAX_LISTED_TERMS = 2


def _interpret_error_path(
    results: dict[str, CrossValidationResult], phrases: dict[str, str], best_title: str
) -> str:
    """Interpret the errors of successively larger submodels; `best_title` has the lowest.

    `phrases` names, for a sentence, the terms that each submodel adds.
    """
    titles = list(results)
    later_titles = titles[titles.index(best_title) :]
    if len(later_titles) == 1:
        return "Held-out error is lowest with every term in: no shorter model here predicts better."
    stage = f"after adding {phrase}" if (phrase := phrases[best_title]) else "with no predictors"
    opening = f"Held-out error is lowest {stage}."
    best_result, full_result = results[best_title], results[titles[-1]]
    if full_result.fit.rank == best_result.fit.rank:
        return f"{opening} The later terms are collinear with the earlier ones and change nothing."
    helpful_phrases = [
        phrases[title]
        for previous_title, title in pairwise(later_titles)
        if results[previous_title].has_higher_error(results[title])
    ]
    return join_sentences(
        opening,
        "With every term in, it is more than two standard errors higher: the later terms, taken "
        "together, overfit."
        if full_result.has_clearly_higher_error(best_result)
        else "The later terms, taken together, do not lower it, but the difference may be chance.",
        f"It falls again with {format_list(helpful_phrases)}, so try another order of terms."
        if helpful_phrases
        else "",
    )


def build_page(page: Page) -> None:
    """Add the training and held-out errors of the submodels that have the first k terms."""
    page.require_fit()
    add_fold_controls(page)
    spec = page.project.model
    terms, min_term_count = spec.formula.terms, int(not spec.formula.has_intercept)
    if not terms:
        raise EmptyViewError(
            "The model has no predictors. Add predictors to compare the errors by number of terms."
        )
    term_counts = sorted(
        set(
            np.linspace(min_term_count, len(terms), MAX_TERM_STEPS + 1).round().astype(int).tolist()
        )
    )
    specs = [
        replace(spec, formula=spec.formula.with_terms(terms[:term_count]))
        for term_count in term_counts[:-1]
    ]
    fits = page.analysis.fit_on_rows_of([*specs, spec], [spec])
    results = page.analysis.run_cross_validation(fits, page.analysis.get_holdout_units(fits[-1:]))
    results_by_title, phrases, row_keys = {}, {}, {}
    for (start, stop), result in zip(pairwise([0, *term_counts]), results, strict=True):
        names = [format_term_name(page.analysis.data, term) for term in terms[start:stop]]
        title = f"+ {format_list(names, _MAX_LISTED_TERMS)}" if stop else "No predictors"
        while title in results_by_title:  # x and factor(x) have one display name
            title += " (again)"
        results_by_title[title] = result
        phrases[title] = format_list(map(quote_name, names), _MAX_LISTED_TERMS)
        row_keys[title] = (build_row_key(terms[stop - 1] if stop else ()),)
    best_title = find_lowest_errors(results_by_title)[0]
    add_error_table(page, "As terms are added", results_by_title, row_keys, False, best_title)
    if len(results) > 1:
        page.add_interpretation(_interpret_error_path(results_by_title, phrases, best_title))
    x, layers = np.array(term_counts, float), list[Layer]()
    for colour, label, errors in (
        (0, "training", [result.training_error for result in results]),
        (2, "held out", [result.compute_error() for result in results]),
    ):
        layers += [
            Line(x, np.array(errors), colour, label),
            Points(x, np.array(errors), colour, is_estimate=True),
        ]
    axes = (
        Axis("Terms in the model", [(term_count, str(term_count)) for term_count in term_counts]),
        Axis(get_loss_label(results[0])),
    )
    caption = (
        "Training error cannot rise as terms are added. Held-out error can."
        if results[0].scored_mask.all()
        else "Both errors are over the rows that cross-validation can score."
    )
    page.add_figures(
        Plot(
            "errors",
            "Errors",
            lambda: Figure("Training and held-out error", *axes, layers, caption),
        ),
    )
