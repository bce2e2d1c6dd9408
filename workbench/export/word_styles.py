"""The styles of an exported Word document. Editing one in Word restyles the whole document."""

from enum import StrEnum
from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt

TABLE_FONT_SIZE = 10  # points
_BODY_FONT_SIZE = 11.5
_WORD_2013_COMPATIBILITY_MODE = "15"


class StyleName(StrEnum):
    TITLE = "Title"
    HEADING = "Heading 1"
    SUBHEADING = "Heading 2"
    BODY = "Body Text"
    CAPTION = "Caption"
    FIGURE = "Figure"
    TABLE_TEXT = "Table Text"
    TABLE_HEADING = "Table Heading"
    NOTE = "Table Note"
    CODE = "Code"
    FOOTER = "Footer"


TABLE_STYLE_NAME = "Journal Table"
# Style: (font size, space before, space after), in points.
_PARAGRAPH_STYLES = frozendict(
    {
        StyleName.TITLE: (20, 0, 14),
        StyleName.HEADING: (14, 16, 6),
        StyleName.SUBHEADING: (12, 12, 4),
        StyleName.BODY: (_BODY_FONT_SIZE, 0, 8),
        StyleName.CAPTION: (11, 12, 4),
        StyleName.FIGURE: (_BODY_FONT_SIZE, 0, 0),
        StyleName.TABLE_TEXT: (TABLE_FONT_SIZE, 1, 1),
        StyleName.TABLE_HEADING: (TABLE_FONT_SIZE, 2, 2),
        StyleName.NOTE: (9, 4, 10),
        StyleName.CODE: (8.5, 0, 8),
        StyleName.FOOTER: (10, 0, 0),
    }
)
_HEADING_STYLES = (StyleName.TITLE, StyleName.HEADING, StyleName.SUBHEADING)


def create_element(tag: str, *children: Any, **attributes: object) -> Any:
    """Create the element `tag` with `attributes`, all in the WordprocessingML namespace."""
    element = OxmlElement(
        f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()}
    )
    element.extend(children)
    return element


def create_border(edge: str, is_thick: bool = False) -> Any:
    return create_element(edge, val="single", sz=8 if is_thick else 4, color="000000")


def define_styles(word_document: Any) -> None:
    styles = word_document.styles
    normal_style = styles["Normal"]
    normal_style.font.name, normal_style.font.size = "Times New Roman", Pt(_BODY_FONT_SIZE)
    normal_style.paragraph_format.line_spacing = 1
    for name, (font_size, space_before, space_after) in _PARAGRAPH_STYLES.items():
        if name.value not in styles:
            styles.add_style(name.value, WD_STYLE_TYPE.PARAGRAPH)
        style = styles[name.value]
        # The template's built-in styles have theme fonts, colours and borders.
        for element in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            element.getparent().remove(element)
        style.base_style, style.quick_style = normal_style, True
        style.font.size = Pt(font_size)
        style.font.bold = name in (*_HEADING_STYLES, StyleName.TABLE_HEADING)
        paragraph_format = style.paragraph_format
        paragraph_format.space_before = Pt(space_before)
        paragraph_format.space_after = Pt(space_after)
        paragraph_format.keep_with_next = name in (*_HEADING_STYLES, StyleName.CAPTION)
    styles[StyleName.BODY.value].paragraph_format.line_spacing = 1.15
    styles[StyleName.CODE.value].font.name = "Courier New"
    for name in (StyleName.FIGURE, StyleName.FOOTER):
        styles[name.value].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _define_table_style(styles)
    _set_compatibility_mode(word_document.settings.element.find(qn("w:compat")))


def _define_table_style(styles: Any) -> None:
    style = styles.add_style(TABLE_STYLE_NAME, WD_STYLE_TYPE.TABLE)
    style.base_style = styles["Normal Table"]
    borders = create_element(
        "tblBorders", create_border("top", is_thick=True), create_border("bottom", is_thick=True)
    )
    style.element.append(create_element("tblPr", borders))


def _set_compatibility_mode(compatibility_element: Any) -> None:
    """Without this setting, Word opens the template's documents in Compatibility Mode."""
    for setting in compatibility_element.findall(qn("w:compatSetting")):
        compatibility_element.remove(setting)
    compatibility_element.append(
        create_element(
            "compatSetting",
            name="compatibilityMode",
            uri="http://schemas.microsoft.com/office/word",
            val=_WORD_2013_COMPATIBILITY_MODE,
        )
    )
