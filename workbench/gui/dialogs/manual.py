"""The offline manual, which shows the Markdown pages in docs/."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextCursor, QTextDocument, QTextFrameFormat, QTextTable
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from workbench.files import get_resource_path
from workbench.gui.dialogs.base import SCREEN_MARGIN_Y
from workbench.gui.widgets import create_row_layout
from workbench.gui.widgets.theme import get_colour

PAGE_NAMES = (
    "first-analysis",
    "window",
    "models",
    "views",
    "report",
    "data",
    "data-entry",
    "steps",
    "saving",
    "export",
    "r-script",
    "command-line",
    "methods",
    "limits",
    "project-format",
    "performance",
    "installing",
    "architecture",
)
_DIALOG_WIDTH = 1040
_MAX_DIALOG_HEIGHT = 720
_IMAGE_WIDTH = 720
_OBJECT_REPLACEMENT_CHARACTER = "\ufffc"  # represents an image in a QTextDocument


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self._file_names = [f"{page}.md" for page in PAGE_NAMES]
        self.page_list, self.text_browser = QListWidget(), QTextBrowser(openLinks=False)
        self.page_list.setAccessibleName("Pages")
        self.text_browser.setAccessibleName("Manual")
        self.page_list.addItems(
            [
                get_resource_path("docs", file_name)
                .read_text("utf-8")
                .partition("\n")[0]
                .lstrip("# ")
                for file_name in self._file_names
            ]
        )
        self.page_list.setFixedWidth(215)
        self.text_browser.setSearchPaths([str(get_resource_path("docs"))])
        self.page_list.currentRowChanged.connect(self._load_page)
        self.text_browser.anchorClicked.connect(self._open_link)
        self.setLayout(
            create_row_layout(
                self.page_list, self.text_browser, margins=(12, 12, 12, 12), spacing=10
            )
        )
        self.resize(
            _DIALOG_WIDTH,
            min(_MAX_DIALOG_HEIGHT, self.screen().availableGeometry().height() - SCREEN_MARGIN_Y),
        )

    def show_page(self, file_name: str) -> None:
        self.page_list.setCurrentRow(self._file_names.index(file_name))
        self.show()
        self.raise_()

    def _open_link(self, url: QUrl) -> None:
        if url.path() in self._file_names:
            self.show_page(url.path())

    def _load_page(self, index: int) -> None:
        self.text_browser.setMarkdown(
            get_resource_path("docs", self._file_names[index]).read_text("utf-8")
        )
        document = self.text_browser.document()
        document.setDocumentMargin(18)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                table_format = table.format()
                table_format.setBorderBrush(get_colour("line"))
                table_format.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                table_format.setCellPadding(5)
                table.setFormat(table_format)
        cursor = QTextCursor(document)
        while not (cursor := document.find(_OBJECT_REPLACEMENT_CHARACTER, cursor)).isNull():
            image_format = cursor.charFormat().toImageFormat()
            image = QImage(str(get_resource_path("docs", image_format.name())))
            scaled_image = image.scaledToWidth(
                round(_IMAGE_WIDTH * self.devicePixelRatioF()),
                Qt.TransformationMode.SmoothTransformation,
            )
            image_format.setName(f"scaled:{image_format.name()}")
            document.addResource(
                QTextDocument.ResourceType.ImageResource, QUrl(image_format.name()), scaled_image
            )
            image_format.setWidth(_IMAGE_WIDTH)
            cursor.setCharFormat(image_format)
