"""Write resources/examples. Needs the `benchmark` extra, for statsmodels' public datasets."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import Voronoi
from statsmodels import datasets

from workbench.data.source import Source
from workbench.formats.common.geometry import build_shape_column
from workbench.formats.parquet import from_pandas
from workbench.language.formula import parse_formula
from workbench.project.project import Project
from workbench.project.storage import save_project
from workbench.project.view_settings.base import ViewSettings
from workbench.project.view_settings.model import SummarySettings
from workbench.stats.spec import ModelSpec

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "resources" / "examples"


def make_labelled_source(name: str, frame: pd.DataFrame, labels: dict[str, str]) -> Source:
    data = from_pandas(frame).data
    return Source(
        data.with_columns(
            {
                column_name: replace(data[column_name], label=label)
                for column_name, label in labels.items()
            }
        ),
        name,
    )


def make_specs(formulas: dict[str, str], **settings: object) -> tuple[ModelSpec, ...]:
    return tuple(
        ModelSpec(parse_formula(text), name, **settings) for name, text in formulas.items()
    )


def build_election_example() -> Project:
    raw_frame = datasets.anes96.load_pandas().data
    parties = ["Democrat", "Independent", "Republican"]
    party = pd.cut(raw_frame.PID, [-1, 1, 4, 6], labels=parties, ordered=False)
    frame = pd.DataFrame(
        {
            "clinton_place": raw_frame.ClinLR,
            "own_place": raw_frame.selfLR,
            "party": party.cat.reorder_categories(parties),
            "age": raw_frame.age,
            "education": raw_frame.educ,
            "income": raw_frame.income,
            "tv_news": raw_frame.TVnews,
            "dole_place": raw_frame.DoleLR,
            "vote": pd.Categorical.from_codes(raw_frame.vote.astype(int), ["Clinton", "Dole"]),
        }
    )
    labels = {
        "clinton_place": "Clinton’s ideology",
        "own_place": "Own ideology",
        "dole_place": "Dole’s ideology",
        "education": "Education (1–7)",
        "income": "Income band (1–24)",
        "tv_news": "Days of TV news a week",
    }
    formulas = {
        "Ideology": "clinton_place ~ own_place",
        "+ party": "clinton_place ~ own_place + party",
        "+ interaction": "clinton_place ~ own_place * party",
    }
    return Project(
        make_labelled_source("election_1996", frame, labels),
        models=make_specs(formulas, references=(("party", "Independent"),)),
        active_model_id=3,
        view_settings=ViewSettings((SummarySettings(numeric_variables=("own_place",)),)),
        description="Voters placed Clinton and themselves from 1 (very liberal) to 7 (very "
        "conservative). "
        "Step through the three models and watch the lines; change the reference; then open "
        "Effects "
        "and Compare. Data: American National Election Studies, 1996 (public domain).",
    )


def build_overfitting_example() -> Project:
    rng = np.random.default_rng(7)
    x = np.sort(rng.uniform(-2, 2, 30)).round(2)
    frame = pd.DataFrame({"y": (1 + x - 0.8 * x**2 + rng.normal(0, 0.7, 30)).round(2), "x": x})
    powers = " + ".join(f"I(x^{power})" for power in range(2, 9))
    formulas = {"Line": "y ~ x", "Curve": "y ~ x + I(x^2)", "Eighth degree": f"y ~ x + {powers}"}
    return Project(
        make_labelled_source("simulated_curve", frame, {}),
        models=make_specs(formulas),
        active_model_id=3,
        description="Simulated data: a parabola plus noise. The eighth-degree model has the "
        "highest "
        "R², "
        "yet predicts new rows worse than the curve. See Cross-validation, and its "
        "Overfitting tab.",
    )


def build_collinearity_example() -> Project:
    raw_frame = datasets.longley.load_pandas().data
    names = ["employed", "prices", "gnp", "unemployed", "armed_forces", "population", "year"]
    frame = raw_frame.set_axis(names, axis=1).assign(
        early=lambda rows: rows.year < 1955, late=lambda rows: rows.year >= 1955
    )
    formulas = {
        "GNP": "employed ~ gnp",
        "All six": "employed ~ " + " + ".join(names[1:]),
        "Dummy trap": "employed ~ gnp + early + late",
    }
    return Project(
        make_labelled_source("longley", frame, {}),
        models=make_specs(formulas),
        active_model_id=2,
        description="GNP alone predicts employment well, but beside five series that rose with it, "
        "its "
        "sign "
        "flips. Open Collinearity to see why; the third model has an exact dependency. "
        "Data: J. W. Longley (1967), US series for 1947–62 (public domain).",
    )


def build_map_example() -> Project:
    rng = np.random.default_rng(3)
    grid_x, grid_y = np.meshgrid(np.arange(-3, 20), np.arange(-3, 15))
    centres = np.column_stack([grid_x.ravel(), grid_y.ravel()]) + rng.uniform(
        -0.4, 0.4, (grid_x.size, 2)
    )
    voronoi = Voronoi(centres)
    x, y = centres.T
    inside_indices = np.flatnonzero(
        ((x - 8) / 8.5) ** 2 + ((y - 5.5 - np.sin(x / 2.5)) / 5) ** 2 < 1
    )
    x, y, district_count = x[inside_indices], y[inside_indices], len(inside_indices)
    urban = np.clip(
        90 * np.exp(-((x - 5) ** 2 + (y - 6) ** 2) / 14) + rng.normal(12, 6, district_count), 0, 100
    )
    graduates = 15 + 0.25 * urban + rng.normal(0, 4, district_count)
    is_east = x > 11
    margin = -24 + 0.3 * urban + 0.5 * graduates + 14 * is_east + rng.normal(0, 3, district_count)
    frame = pd.DataFrame(
        {
            "name": [f"District {number}" for number in range(1, district_count + 1)],
            "margin": margin.round(1),
            "urban": urban.round(1),
            "graduates": graduates.round(1),
            "region": np.where(is_east, "Coast", "Inland"),
        }
    )
    source = make_labelled_source(
        "simulated_districts", frame, {"margin": "Vote margin", "urban": "Percent urban"}
    )
    shapes, _ = build_shape_column(
        [
            [voronoi.vertices[voronoi.regions[voronoi.point_region[point_index]]]]
            for point_index in inside_indices
        ],
        False,
    )
    formulas = {
        "Demographics": "margin ~ urban + graduates",
        "+ region": "margin ~ urban + graduates + region",
    }
    return Project(
        replace(source, data=source.data.with_columns({"geometry": shapes})),
        models=make_specs(formulas),
        description="Simulated districts of an invented country. Open Map and colour by the "
        "residuals: "
        "the "
        "first model misses the whole coast. The second adds the region, and the pattern goes.",
    )


EXAMPLES = {
    "election": (
        build_election_example,
        "Dummies and interactions",
        "Where 944 voters placed Clinton in 1996, by their own ideology and party",
    ),
    "overfitting": (
        build_overfitting_example,
        "Overfitting",
        "A line, a curve and an eighth-degree polynomial, on simulated data",
    ),
    "collinearity": (
        build_collinearity_example,
        "Collinearity",
        "Longley’s employment series, in which everything rises together",
    ),
    "map": (build_map_example, "A map", "Vote margins and residuals in simulated districts"),
}

if __name__ == "__main__":
    index = {}
    for stem, (build_example, title, summary) in EXAMPLES.items():
        save_project(build_example(), OUTPUT_DIRECTORY / f"{stem}.workbench")
        index[f"{stem}.workbench"] = {"title": title, "summary": summary}
    (OUTPUT_DIRECTORY / "index.json").write_text(json.dumps(index, indent=1) + "\n", "utf-8")
