"""Parses the text that the user enters for an option. `Options` checks the values."""

from workbench.errors import UserError, quote_text
from workbench.project.project import Project

CONFIDENCE_LEVEL_DECIMALS = 12


def with_confidence_level(project: Project, text: str) -> Project:
    """Set the confidence level from `text`. "95", "95%" and "0.95" are equivalent."""
    try:
        value = float(text.replace("%", "").replace(",", "."))
    except ValueError:
        raise UserError(
            f"The confidence level {quote_text(text)} is not a number. Use one such as 95%."
        ) from None
    level = value / 100 if value >= 1 or "%" in text else value
    return project.with_options(confidence_level=round(level, CONFIDENCE_LEVEL_DECIMALS))


def parse_fold_count(text: str) -> int | None:
    """Return None for leave-one-out."""
    try:
        return None if text.strip().lower() in ("", "loo") else int(text)
    except ValueError:
        raise UserError(
            f"The fold count {quote_text(text)} is invalid. Use an integer, or loo for "
            "leave-one-out."
        ) from None


def with_fold_count(project: Project, text: str) -> Project:
    return project.with_options(fold_count=parse_fold_count(text))


def parse_seed(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise UserError(f"The seed must be an integer, but is {quote_text(text)}.") from None


def with_seed(project: Project, text: str) -> Project:
    return project.with_options(seed=parse_seed(text))
