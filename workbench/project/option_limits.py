"""The valid values of the options, whether they are typed, passed as arguments or loaded."""

from workbench.errors import UserError

MAX_INTEGER = 2**31 - 1  # the largest R integer
MAX_DIGITS = 15


def check_options(confidence_level: float, fold_count: int | None, seed: int, digits: int) -> None:
    """Whether the fold count suits the rows is checked when the folds are made."""
    if not 0 < confidence_level < 1:
        raise UserError(
            f"The confidence level {confidence_level:g} must be between 0 and 1 (0% and 100%), as "
            "in 0.95."
        )
    for label, value in (("fold count", fold_count or 0), ("seed", seed)):
        if not abs(value) <= MAX_INTEGER:
            raise UserError(
                f"The {label} {value} is outside R's integer range, -{MAX_INTEGER} to "
                f"{MAX_INTEGER}."
            )
    if not 1 <= digits <= MAX_DIGITS:
        raise UserError(f"The number of decimals must be from 1 to {MAX_DIGITS}, not {digits}.")
