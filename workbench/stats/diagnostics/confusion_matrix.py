"""The counts of observed against predicted classes, for a binary outcome."""

import numpy as np

from workbench.data.arrays import Floats


def compute_confusion_matrix(
    probability: Floats, y: Floats, weights: Floats | None, threshold: float
) -> Floats:
    """Return the 2 × 2 sums of `weights`, indexed by observed class and then predicted class.

    The event, class 1, is predicted where `probability` exceeds `threshold`.
    """
    cell_indices = 2 * y.astype(np.intp) + (probability > threshold)
    return np.bincount(cell_indices, weights, minlength=4).reshape(2, 2).astype(float)
