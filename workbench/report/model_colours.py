"""The colour of each model, which is the same in every plot."""

from workbench.project.project import Project
from workbench.report.model_selection import get_model_ids

# Palette indices. 0, 1 and 2 are last because the first three groups use them.
_MODEL_COLOURS = (5, 4, 3, 8, 7, 6, 9, 10, 11, 0, 1, 2)


def get_model_colours(project: Project) -> dict[str, int]:
    """Map each name of `get_model_ids` to a palette index."""
    return {
        name: _MODEL_COLOURS[project.model_ids.index(model_id) % len(_MODEL_COLOURS)]
        for name, model_id in get_model_ids(project).items()
    }
