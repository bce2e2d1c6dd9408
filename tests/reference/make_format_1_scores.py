"""Save the format-1 fixture `scores`, from simulated data, and the cells that its release gives.

It uses the names of commit 5fccd89, so run it on a checkout of that commit:

    PYTHONPATH=CHECKOUT python make_format_1_scores.py OUTPUT_DIRECTORY
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from workbench.data.steps.codebook import EditCell
from workbench.data.steps.compute import Compute, Scale
from workbench.data.steps.rows import Exclude, Filter
from workbench.formats.parquet import from_pandas
from workbench.project.analysis import Analysis
from workbench.project.project import Project
from workbench.project.storage import save_project

frame = pd.DataFrame(
    {
        "email": [f"{name}@example.org" for name in ("ann", "bob", "cy", "di", "ed", "flo")],
        "dose": pd.Categorical(["0.5", "1", "2", "0.5", "1", "2"]),
        "weight": ["52 kg", "110 kg", "80 kg", "61 kg", "75 kg", "90 kg"],
        "a": [1.0, 7, 4, 2, 7, 3],
        "b": [None, 5, 3, 1, 2, 4],
    }
)
source = from_pandas(frame)
steps = (
    EditCell("email", 2, "", "bob@example.org"),
    Exclude((6,)).confirmed_on(source.data),
    Compute("dose_code", "as.numeric(dose) + as.numeric(a > 2)"),
    Compute("rank", "as.integer(factor(weight))"),
    Compute("email_rank", "as.numeric(factor(email))"),
    Filter("as.numeric(dose) != 3"),
    Scale("total", ("a", "b"), ("b",), 1, "sum"),
    Scale("unit", ("a", "b"), (), 1, "unit"),
)
output_directory, project = Path(sys.argv[1]), Project(source, steps)
save_project(project, output_directory / "scores.workbench")
columns = Analysis(project).data.columns.items()
cells = {name: list(map(column.text, range(len(column)))) for name, column in columns}
(output_directory / "scores.json").write_text(json.dumps(cells, indent=1) + "\n")
stale_steps = (replace(steps[0], row=3), steps[1])
save_project(Project(source, stale_steps), output_directory / "stale-edit.workbench")
