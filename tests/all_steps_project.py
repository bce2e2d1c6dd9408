"""Projects with one step of each type."""

from dataclasses import replace

from support import make_project, make_source, make_spec
from workbench.data.steps.answers import ScoreAnswers, SplitAnswers
from workbench.data.steps.categories import Bin, Recode
from workbench.data.steps.cell_edit import EditCell
from workbench.data.steps.codebook import Define
from workbench.data.steps.columns import DropColumns
from workbench.data.steps.compute import Compute, Dummies, Transform
from workbench.data.steps.join import Join
from workbench.data.steps.reshape import Longer, Wider
from workbench.data.steps.rows import Distinct, Exclude, Filter
from workbench.data.steps.scale import Scale
from workbench.project.analysis import Analysis
from workbench.project.case_tracking import anchor_model_rows
from workbench.project.fitted_step import SaveFitted
from workbench.project.table_edit_step import EditTable
from workbench.project.view_settings.compare import RegressionTableSettings


def build_all_steps_project():
    project = build_format_1_project()
    steps = (
        ScoreAnswers(("school",), (("low", 1), ("high", 3), ("4", 4), ("5", None)), suffix="_n"),
        Compute("media", 'ifelse(age > 40, "TV;Radio", "TV")'),
        SplitAnswers("media"),
        DropColumns(("voted_no",)),
        EditTable(((1, (("trust", "4"), ("note", "checked"))),), added_columns=("note",)),
    )
    return replace(project, steps=(*project.steps, *steps))


def build_format_1_project():
    """The project that format-1/every-step.workbench was saved from."""
    counties = make_source(
        code=[f"{number:03d}" for number in (*range(2, 41), 2)],
        size=[float(number * number % 17) for number in range(40)],
    )
    steps = (
        EditCell("female", 3, ""),
        Exclude((5, 6)),
        Define("region", "area", "Area", ("South", "East"), ("West",)),
        Filter('age >= 20 & !(area %in% c("Nowhere"))'),
        Compute("rich", "ifelse(income > median(income), 1, 0) + row_sum(q1, q2) / 10"),
        Transform("age_z", "age", "standardize"),
        Scale("scale", ("q1", "q2", "q3"), ("q3",), 3, "unit", uses_pooled_scoring=True),
        Bin("band", "income"),
        Recode("school", "education", (("1", "low"), ("2", "low"), ("3", "high"))),
        Dummies("voted"),
        Join(counties, "county", "code", "all"),
        Distinct(("id",)),
        Longer(("q1", "q3"), "item", "answer"),
        Wider(("id",), "item", ("answer",)),
        SaveFitted(make_spec("trust ~ age + party"), "left", "residuals"),
    )
    models = (
        make_spec("trust ~ age_z + area", name="Small"),
        make_spec(
            "trust ~ age_z + area + rich + scale + band + school + voted_yes + size + "
            "answer_q3 + female",
            references=(("area", "North"),),
        ),
        make_spec("left ~ scale", weights="weight", covariance_type="HC1", excluded_rows=(9,)),
    )
    project = make_project(
        *models, steps=steps, view_settings=[RegressionTableSettings(title="Trust")]
    )
    return project.with_model(anchor_model_rows(project.model, Analysis(project).data))
