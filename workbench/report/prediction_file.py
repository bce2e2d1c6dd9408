"""The control that selects a second file, for Predict and Held-out data."""

from workbench.data.dataset import Dataset
from workbench.project.prediction_data import PredictionData, prepare_prediction_data
from workbench.report.commands import ChoosePredictionFile
from workbench.report.items import Action
from workbench.report.page import Page


def select_prediction_data(page: Page) -> Dataset | None:
    """Add the button that selects the prediction file. Return its data with the steps applied."""
    prediction_data = add_prediction_file_control(page)
    return None if prediction_data is None else prediction_data.data


def add_prediction_file_control(page: Page) -> PredictionData | None:
    prediction_source = page.project.prediction_source
    page.append_to_control_row(
        Action(
            f"Other file: {prediction_source.file_name}…"
            if prediction_source
            else "Choose another file…",
            command=ChoosePredictionFile(),
        )
    )
    if prediction_source is None:
        return None
    prediction_source.check_ambiguities_resolved(page.project.model.variable_names)
    return prepare_prediction_data(page.analysis, prediction_source.data)
