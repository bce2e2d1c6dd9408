"""The conditions under which a view is offered. See `view.Requirement`."""

from collections.abc import Callable

from workbench.errors import UserError
from workbench.project.analysis import Analysis
from workbench.report.view import Requirement
from workbench.report.views.map import find_shape_column
from workbench.stats.capabilities import Capability, Unavailable
from workbench.stats.fit import FittedModel


def require_shapes(analysis: Analysis) -> str:
    if find_shape_column(analysis.pipeline_result.data) is not None:
        return ""
    return (
        "The data has no shapes. Use Data ▸ Join another file to add them from an sf table, "
        "GeoJSON or a shapefile."
    )


def require_fit_result(get_result: Callable[[FittedModel], object]) -> Requirement:
    """Require that `get_result` does not return `Unavailable` for the active model.

    A model that cannot be fitted meets the requirement, so that the view shows its error.
    """

    def get_reason(analysis: Analysis) -> str:
        try:
            fit = analysis.get_fit()
        except UserError:
            return ""
        return result.reason if isinstance(result := get_result(fit), Unavailable) else ""

    return get_reason


def require_capabilities(*capabilities: Capability) -> Requirement:
    return require_fit_result(lambda fit: fit.find_unavailable(capabilities))
