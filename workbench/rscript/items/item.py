"""One table or figure of the report, as its writer sees it."""

from dataclasses import dataclass

from workbench.project.references import ModelId
from workbench.report.composition import ResolvedItem
from workbench.report.page import Page
from workbench.rscript.builder import NotReproducibleError, ScriptBuilder, ScriptModel
from workbench.stats.estimands.reference_grid import ReferenceGrid


@dataclass(frozen=True, eq=False)
class ScriptItem:
    """`page` has the project's own data. The builder's can be reduced to the data file's."""

    builder: ScriptBuilder
    resolved: ResolvedItem
    page: Page

    @property
    def name(self) -> str:
        """The R object that holds the item's numbers, such as `table2`."""
        return self.resolved.label.lower().replace(" ", "")

    def get_model(self, model_id: ModelId) -> ScriptModel:
        if model_id not in self.builder.models:
            raise NotReproducibleError("The script does not fit its model.")
        return self.builder.models[model_id]

    @property
    def model(self) -> ScriptModel:
        return self.get_model(self.page.project.active_model_id)

    @property
    def reference_grid(self) -> ReferenceGrid:
        return self.page.analysis.get_reference_grid()
