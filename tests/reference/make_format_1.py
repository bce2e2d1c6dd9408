"""Save the format-1 fixtures, and the results that their release computed for them.

It uses the names of commit 5fccd89, so run it on a checkout of that commit:

    PYTHONPATH=CHECKOUT:CHECKOUT/tests python make_format_1.py OUTPUT_DIRECTORY
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from every_step import every_step
from workbench.data.witnesses import witnesses_of
from workbench.formats.opening import read_file
from workbench.report.catalogue import VIEWS, show

import workbench
from support import ROOT, spec
from workbench.data.source import ImportOptions
from workbench.data.steps.categories import Bin
from workbench.data.steps.codebook import Define
from workbench.data.steps.compute import Scale
from workbench.project.analysis import Analysis
from workbench.project.project import Options, Project
from workbench.project.storage import load_project, save_project
from workbench.report.items import Control, Controls

TYPED_VALUES = {
    "cv.share": "30",
    "paper.title": "Trust",
    "paper.stars": "0.1 0.05",
    "paper.label.age": "Age in years",
    "paper.label.party\nRepublican": "GOP",
    "paper.order": '["party", "age"]',
    "paper.hidden": '["Intercept"]',
    "paper.folded": '["region"]',
    "paper.row": "age",
    "paper.hidden models": '["0"]',
    "compare.hidden": '["0"]',
    "coefficient": "age",
    "is number.education": "yes",
}
UNTIDY_TEXT = """Simulated sales
id;day;price;answer;amount;note
01;03/04/2024;1,5;Yes;10;a
02;05/04/2024;2,5;yes;14;n/a
03;06/04/2024;-99;No;9;b
04;07/04/2024;4,5;No;2O;a
05;08/04/2024;5,0;Yes;31;b
06;09/04/2024;7,5;No;28;a
"""


def collect_view_settings(project):
    """Return a non-default value for every control that any view offers for `project`."""
    settings, visited, analysis = {}, set(), Analysis(project)
    pending = [(view, {}) for view in VIEWS]
    while pending:
        view, choices = pending.pop()
        page = show(view, analysis.about(replace(project, choices=choices)))
        rows = [item for item in (*page.items, *page.figure_items) if isinstance(item, Controls)]
        for control in (c for row in rows for c in row.members if isinstance(c, Control)):
            values = [value for value, _ in control.options]
            new_value = {
                "check": "" if control.value else "yes",
                "several": json.dumps(values[:2]),
                "entry": "30",
                "lines": "age = 0",
            }.get(control.kind, values[-1] if values else "")
            settings = {**control.apply(project, new_value).choices, **settings}
            for value in values if control.kind in ("tabs", "choice") else ():
                if (view, control.key, value) not in visited and len(values) < 12:
                    visited.add((view, control.key, value))
                    pending.append((view, {**choices, control.key: value}))
    return settings


def build_steps_project():
    project = every_step()
    project = project.with_step(project.steps[1].confirmed_on(project.source.data), 1)
    project = project.with_step(Bin("age_group", "age", "cuts", cuts=(30.0, 50.5)))
    project = project.with_step(Scale("total", ("q2", "answer_q1"), (), 2, "sum", 0.0, 9.0))
    project = replace(project, steps=(Define("voted", "voted"), *project.steps))
    project = project.with_step(Define("voted", "turnout"), 0)
    row_fingerprints = witnesses_of(Analysis(project).data, (9,))
    return project.changing_model(witnesses=row_fingerprints)


def build_views_project():
    survey = workbench.read(ROOT / "tests" / "data" / "survey.rda")
    models = (
        spec("trust ~ age", weights="weight", sampling=False, errors="HC3"),
        spec("voted ~ age + party", family="logit", event="no", cluster="county"),
        spec("voted ~ age + party", family="probit", weights="weight", errors="HC1"),
        spec("voted ~ age", family="logit", weights="education", sampling=False),
        spec("trust ~ age * party + income * age + region", hypotheses="age = 0", tolerance=1e-9),
    )
    options = Options(0.9, "greater", 5, 7, 3, True)
    project = Project(survey, (), models, 4, options, other=survey, about="Every view setting")
    settings = collect_view_settings(replace(project, active=1)) | collect_view_settings(project)
    return replace(project, choices=settings | TYPED_VALUES)


def build_import_project():
    options = ImportOptions(encoding="utf-8", decimal=",", date_order="dmy", missing=("-99",))
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "sales.csv")).write_text(UNTIDY_TEXT, "utf-8")
        sales = read_file(path, options)
    return Project(sales, models=(spec("price ~ day"),), options=Options(folds=None))


def build_map_project():
    project = load_project(ROOT / "resources" / "examples" / "map.workbench")
    settings = collect_view_settings(project)
    return replace(project, choices={k: v for k, v in settings.items() if k.startswith("map.")})


def main():
    output_directory, results = Path(sys.argv[1]), {}
    for name, project in {
        "steps": build_steps_project(),
        "views": build_views_project(),
        "import": build_import_project(),
        "map": build_map_project(),
    }.items():
        for source in filter(None, (project.source, project.other)):
            project = project.with_source(source, replace(source, path=source.file_name))
        save_project(project, path := output_directory / f"{name}.workbench")
        results[name] = workbench.run(path).to_dict()
    (output_directory / "results.json").write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
