"""Wraps titles and tick labels to a width, given the renderer's text measurements."""

from collections.abc import Callable, Sequence

type WidthFunction = Callable[[str], float]

TICK_ROTATION_DEGREES = 45  # of labels that cannot be wrapped to the spacing of their ticks
_MAX_TICK_LINES = 4


def wrap_text(text: str, width: float, measure_width: WidthFunction, max_lines: int) -> list[str]:
    """Break `text` at spaces into at most `max_lines` lines, and elide those wider than `width`."""
    lines: list[str] = []
    for word in text.split():
        if lines and (len(lines) == max_lines or measure_width(f"{lines[-1]} {word}") <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [_truncate_line(line, width, measure_width) for line in lines]


def _truncate_line(line: str, width: float, measure_width: WidthFunction) -> str:
    if (line_width := measure_width(line)) <= width:
        return line
    length = int(len(line) * width / line_width)
    while length > 1 and measure_width(f"{line[:length]}…") > width:
        length -= 1
    return f"{line[: max(length, 1)].rstrip()}…"


def wrap_tick_labels(
    texts: Sequence[str], spacing: float, measure_width: WidthFunction
) -> list[str] | None:
    """Wrap the labels of horizontal ticks `spacing` apart. Return None if one would be elided."""
    width = spacing - measure_width("n")
    labels = ["\n".join(wrap_text(text, width, measure_width, _MAX_TICK_LINES)) for text in texts]
    is_complete = all(
        label.split() == text.split() for label, text in zip(labels, texts, strict=True)
    )
    return labels if is_complete else None
