"""Time every view, step, reader and export on datasets of different shapes, in seconds."""

import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

from simulated_data import FORMULA_RHS, simulate_numeric_source, simulate_text_source
from workbench.data import r_random
from workbench.data.row_fingerprints import compute_row_fingerprints
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.compute import Compute, Transform, TransformMethod
from workbench.data.steps.join import Join
from workbench.data.steps.reshape import Longer
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.data.steps.scale import Scale
from workbench.export.data_files import save_data
from workbench.export.registry import save_document
from workbench.formats.registry import read_file
from workbench.language.formula import parse_formula
from workbench.project.analysis import Analysis
from workbench.project.project import Project
from workbench.project.storage import load_project, save_project
from workbench.project.view_id import ViewId
from workbench.project.view_settings.explore import ExploreSettings
from workbench.report.composition import build_report
from workbench.report.document import build_view_document
from workbench.report.registry import VIEWS, build_complete_page, render_view
from workbench.stats.spec import ModelSpec

# .rds, .dta and .xlsx files are timed only below this cell count.
MAX_SLOW_FORMAT_CELLS = 5e6
EXCLUDED_ROW_NUMBERS = (3, 17, 40)
NESTED_FORMULAS = [
    "y ~ g + " + " + ".join(f"x{i}" for i in range(1, count + 1)) for count in range(1, 21)
]
DATASET_SHAPES = {
    "50 rows": (lambda: simulate_numeric_source(50, 3, 3), ["y ~ x1 * g"]),
    "1M rows": (lambda: simulate_numeric_source(1_000_000), [f"y ~ {FORMULA_RHS}"]),
    "10M rows": (lambda: simulate_numeric_source(10_000_000), [f"y ~ {FORMULA_RHS}"]),
    "6,500 × 2,800": (lambda: simulate_numeric_source(6500, 2800), [f"y ~ {FORMULA_RHS}"]),
    "1,000 levels, 500k rows": (
        lambda: simulate_numeric_source(500_000, 3, 1000),
        ["y ~ x1 + x2 + g"],
    ),
    "Text, 500k rows": (lambda: simulate_text_source(500_000), ["y ~ x1 + note3"]),
    "20 models, 50k rows": (lambda: simulate_numeric_source(50_000), NESTED_FORMULAS),
}


def iter_view_operations(analysis):
    """Yield a (label, callable) pair for each view except the map, which needs polygons."""
    project = analysis.project
    for view in VIEWS.values():
        if view.id not in (ViewId.MAP, ViewId.CROSS_TABLE, ViewId.CLASSIFICATION, ViewId.R_SCRIPT):
            yield f"{view.title} view", partial(render_view, view.id, analysis)
    # The cross-table needs two factors, and the classification view a binary outcome.
    binned_source = replace(project.source, data=Bin("z", "x1").apply_to_dataset(analysis.data))
    binned_project = Project(binned_source).update_settings(
        ExploreSettings, category_variable="g", column_variable="z"
    )
    yield "Cross-table view", partial(render_view, ViewId.CROSS_TABLE, Analysis(binned_project))
    predictors = project.model.formula.text.partition("~")[2]
    logit_analysis = analysis.with_project(
        project.update_model(formula=parse_formula(f"I(y > 0.5) ~{predictors}"), family="logit")
    )
    yield "Logit fit", logit_analysis.get_fit
    yield "Classification view", partial(build_complete_page, ViewId.CLASSIFICATION, logit_analysis)


def exclude_rows(data):
    fingerprints = compute_row_fingerprints(data, EXCLUDED_ROW_NUMBERS)
    return Exclude(EXCLUDED_ROW_NUMBERS, fingerprints).apply_to_dataset(data)


def iter_operations(project, output_directory):
    """Yield a (label, callable) pair for each operation to time on `project`."""
    data, analysis = project.source.data, Analysis(project)
    yield "The first fit", analysis.get_fit
    yield (
        "Clustered errors",
        lambda: analysis.get_fit(replace(project.model, cluster="g")).inference,
    )
    yield from iter_view_operations(analysis)
    narrow_data = data.select_columns(["y", "x1", "x2", "g"])
    for name, step, input_data in (
        ("Compute", Compute("z", "log(abs(x1) + 1) * x2"), data),
        ("Standardize", Transform("z", "x1", TransformMethod.STANDARDIZE), data),
        ("Scale", Scale("z", ("x1", "x2")), data),
        ("Bin", Bin("z", "x1"), data),
        ("Recode", Recode("z", "g", (("g0001", "g0002"),)), data),
        ("Filter", Filter("x1 > 0"), data),
        ("One row per key", Distinct(("g", "x1")), data),
        ("Join", Join(simulate_numeric_source(1000, 2, 10), "g", "g", "first"), data),
        ("Wide to long", Longer(("x1", "x2")), narrow_data),
    ):
        yield name, lambda step=step, input_data=input_data: step.apply_to_dataset(input_data)
    yield "Exclude rows", partial(exclude_rows, data)
    yield (
        "Word table",
        lambda: save_document(
            build_view_document(ViewId.REGRESSION_TABLE, analysis), output_directory / "t.docx"
        ),
    )
    yield (
        "Default report, Word",
        lambda: save_document(build_report(analysis), output_directory / "r.docx"),
    )
    yield "Save project", lambda: save_project(project, output_directory / "p.workbench")
    yield "Open project", lambda: load_project(output_directory / "p.workbench")
    for suffix in (".csv", ".parquet"):
        yield (
            f"Save {suffix}",
            lambda suffix=suffix: save_data(data, output_directory / f"d{suffix}"),
        )
        yield f"Open {suffix}", lambda suffix=suffix: read_file(output_directory / f"d{suffix}")
    command = [
        sys.executable,
        "-m",
        "workbench",
        "fit",
        output_directory / "d.csv",
        project.model.formula.text,
    ]
    yield (
        "Command line, CSV to fit",
        lambda: subprocess.run(command, check=True, capture_output=True),
    )
    for suffix in (
        (".rds", ".dta", ".xlsx") if len(data) * len(data.columns) < MAX_SLOW_FORMAT_CELLS else ()
    ):
        yield (
            f"Save {suffix}",
            lambda suffix=suffix: save_data(data, output_directory / f"d{suffix}"),
        )
        yield f"Open {suffix}", lambda suffix=suffix: read_file(output_directory / f"d{suffix}")


def run_benchmarks(output_directory, shape_prefixes=()):
    shapes, timings = (
        [
            name
            for name in DATASET_SHAPES
            if not shape_prefixes or name.startswith(tuple(shape_prefixes))
        ],
        {},
    )
    for shape in [next(iter(DATASET_SHAPES)), *shapes]:  # the first iteration is a warm-up
        simulate_source, formulas = DATASET_SHAPES[shape]
        models = tuple(ModelSpec(parse_formula(text)) for text in formulas)
        r_random.assign_folds.cache_clear()
        for name, operation in iter_operations(
            Project(simulate_source(), models=models, active_model_id=len(models)),
            output_directory,
        ):
            start = time.perf_counter()
            operation()
            timings.setdefault(name, {})[shape] = f"{time.perf_counter() - start:.2f}"
    print(f"| Seconds | {' | '.join(shapes)} |\n|---|{'--:|' * len(shapes)}")
    for name, seconds_by_shape in timings.items():
        print(f"| {name} | {' | '.join(seconds_by_shape.get(shape, '') for shape in shapes)} |")
