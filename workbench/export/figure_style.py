"""Settings for one export of a figure. Separate from `figures`: matplotlib is slow to import."""

from dataclasses import dataclass, replace

from workbench.project.figure_options import ExportOptions, FigureOptions
from workbench.report.figure import Figure, Range


@dataclass(frozen=True)
class FigureStyle:
    """Overrides of a figure's own options. None overrides nothing."""

    width: float | None = None  # inches
    height: float | None = None
    dpi: int | None = None
    greyscale: bool | None = None
    title: str | None = None
    x_title: str | None = None
    y_title: str | None = None
    note: str | None = None
    ranges: tuple[Range, Range] | None = None  # (x range, y range) of the zoomed plot on screen

    def get_export_options(self, figure: Figure) -> ExportOptions:
        saved = figure.options.export
        return ExportOptions(
            _apply_override(saved.width, self.width),
            _apply_override(saved.height, self.height),
            _apply_override(saved.dpi, self.dpi),
            _apply_override(saved.is_greyscale, self.greyscale),
        )

    def resolve_defaults(self, figure: Figure) -> FigureStyle:
        """Replace each None with the value of `figure`."""
        export = self.get_export_options(figure)
        return FigureStyle(
            export.width,
            export.height,
            export.dpi,
            export.is_greyscale,
            _apply_override(figure.title, self.title),
            _apply_override(figure.x.title, self.x_title),
            _apply_override(figure.y.title, self.y_title),
            _apply_override(figure.caption, self.note),
            _apply_override((figure.x_range, figure.y_range), self.ranges),
        )

    def to_options(self, figure: Figure) -> FigureOptions:
        """Return the options of `figure` with this style's size and its changed texts."""

        def select_text(text: str | None, shown_text: str, saved_text: str | None) -> str | None:
            return saved_text if text in (None, shown_text) else text

        saved = figure.options
        return replace(
            saved,
            title=select_text(self.title, figure.title, saved.title),
            note=saved.note if self.note is None else figure.to_note_option(self.note),
            x=replace(saved.x, title=select_text(self.x_title, figure.x.title, saved.x.title)),
            y=replace(saved.y, title=select_text(self.y_title, figure.y.title, saved.y.title)),
            export=self.get_export_options(figure),
        )


def _apply_override[T](value: T, override: T | None) -> T:
    return value if override is None else override
