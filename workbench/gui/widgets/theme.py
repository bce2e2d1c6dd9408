"""The colour palette and style sheet of the light and dark themes."""

from string import Template

from PySide6.QtCore import QSettings, Qt
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from workbench.files import get_resource_path

# Each value is (light theme colour, dark theme colour).
_COLOURS = {
    "paper": ("#ffffff", "#1b1e25"),
    "panel": ("#f5f6f8", "#23272f"),
    "ink": ("#1c2230", "#e4e7ec"),
    "muted": ("#5d6879", "#a0a9b8"),
    "faint": ("#9aa3b2", "#6b7483"),
    "line": ("#d9dde4", "#3a404c"),
    "grid": ("#eceef2", "#2b303a"),
    "handle": ("#c9cfd9", "#4a5160"),
    "accent": ("#1d5fc4", "#7db0ff"),
    "button": ("#1d5fc4", "#2f6fd6"),
    "tint": ("#ebf2fd", "#222f45"),
    "selected": ("#d6e5fb", "#2b4268"),
    "amber": ("#fdf4e0", "#3a3120"),
    "rose": ("#fdecea", "#432628"),
    "danger": ("#b3261e", "#ff9d94"),
    "category": ("#a8500b", "#f0a860"),
    "veil": ("#a0ffffff", "#a01b1e25"),
}
APPEARANCES = ("System", "Light", "Dark")
_MIN_FONT_POINT_SIZE = 9.5
_FONT_POINT_SIZE_OFFSETS = {"small": -0.75, "medium": 1.5, "large": 3, "huge": 10}
_TEXT_SCALES = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)
_TEXT_SCALE_SETTING = "text_scale"
_BASE_SIZE_PROPERTY = "basePointSize"  # of the application: its font size at a text scale of 1
_active_colours: dict[str, QColor] = {}


def get_colour(name: str) -> QColor:
    return _active_colours[name]


def get_appearance() -> str:
    return str(QSettings().value("appearance", "System"))


def set_appearance(name: str) -> None:
    QSettings().setValue("appearance", name)
    _apply_theme()


def get_text_scale() -> float:
    """Return the saved text scale, or 1 if the setting is not one of `_TEXT_SCALES`."""
    saved_text = str(QSettings().value(_TEXT_SCALE_SETTING))
    return next((scale for scale in _TEXT_SCALES if str(scale) == saved_text), 1.0)


def set_text_scale(scale: float) -> None:
    QSettings().setValue(_TEXT_SCALE_SETTING, str(scale))
    _apply_theme()


def adjust_text_scale(step_count: int) -> None:
    index = _TEXT_SCALES.index(get_text_scale()) + step_count
    if 0 <= index < len(_TEXT_SCALES):
        set_text_scale(_TEXT_SCALES[index])


def compute_font_scale(font: QFont) -> float:
    """Return the size of `font` relative to the application's font at a text scale of 1."""
    return font.pointSizeF() / float(_get_application().property(_BASE_SIZE_PROPERTY))


def scale_length(length: float) -> int:
    """Convert `length`, in pixels at a text scale of 1, to the current text scale."""
    return round(length * compute_font_scale(QApplication.font()))


def _get_application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application


def install_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    base_size = max(application.font().pointSizeF(), _MIN_FONT_POINT_SIZE)
    application.setProperty(_BASE_SIZE_PROPERTY, base_size)
    application.styleHints().colorSchemeChanged.connect(_apply_theme)
    _apply_theme()


def create_tabular_font(base_font: QFont, bold: bool = False) -> QFont:
    """Return `base_font` with tabular (equal-width) digits, so that numeric columns align."""
    font = QFont(base_font)
    font.setFeature(QFont.Tag("tnum"), 1)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def _apply_theme() -> None:
    application = _get_application()
    application.setStyleSheet("")  # Qt sets a new style sheet faster than it replaces one
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    is_dark = {"Light": False, "Dark": True}.get(get_appearance(), system_is_dark)
    hex_colours = {name: pair[is_dark] for name, pair in _COLOURS.items()}
    _active_colours.update({name: QColor(value) for name, value in hex_colours.items()})
    role, palette = QPalette.ColorRole, QPalette(get_colour("panel"))
    for name, roles in {
        "ink": (
            role.WindowText,
            role.Text,
            role.ButtonText,
            role.HighlightedText,
            role.ToolTipText,
        ),
        "paper": (role.Base, role.Button, role.ToolTipBase),
        "panel": (role.Window, role.AlternateBase),
        "selected": (role.Highlight,),
        "accent": (role.Link,),
        "faint": (role.PlaceholderText,),
    }.items():
        for colour_role in roles:
            palette.setColor(colour_role, get_colour(name))
    for colour_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, get_colour("faint"))
    application.setPalette(palette)
    base_size, scale = application.property(_BASE_SIZE_PROPERTY), get_text_scale()
    font = application.font()
    font.setPointSizeF(base_size * scale)
    application.setFont(font)
    template = Template(get_resource_path("resources", "style.qss").read_text("utf-8"))
    font_sizes = {
        name: (base_size + offset) * scale for name, offset in _FONT_POINT_SIZE_OFFSETS.items()
    }
    application.setStyleSheet(
        template.safe_substitute(
            hex_colours | font_sizes, resources=get_resource_path("resources").as_posix()
        )
    )
