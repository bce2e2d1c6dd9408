"""Report a missing system library or display before Qt aborts with a message of its own."""

import ctypes
import os
import re
import sys

lazy from PySide6.QtCore import QLibraryInfo
lazy from PySide6.QtWidgets import QApplication

from workbench.errors import UserError
from workbench.files import get_resource_path

_FEDORA_PACKAGES = (
    "mesa-libEGL mesa-libGL libxkbcommon-x11 xcb-util-cursor xcb-util-wm xcb-util-keysyms"
)


def _build_missing_library_error(cause: Exception) -> UserError:
    library = re.search(r"\S+\.so[.\d]*", str(cause))
    debian_packages = (
        get_resource_path("resources", "debian-packages.txt").read_text("utf-8").split()
    )
    return UserError(
        f"Qt needs the system library {library[0] if library else cause}, which is not installed.\n"
        f"  Debian or Ubuntu: sudo apt install {' '.join(debian_packages)}\n"
        f"  Fedora: sudo dnf install {_FEDORA_PACKAGES}"
    )


def check_qt_requirements() -> None:
    """Raise UserError if Qt's libraries do not load, or if X11 is needed and does not respond."""
    try:
        QApplication.instance()  # resolves the lazy import, which loads the libraries
    except ImportError as error:
        raise _build_missing_library_error(error) from error
    platform = os.environ.get("QT_QPA_PLATFORM", "xcb")
    if sys.platform != "linux" or platform != "xcb" or os.environ.get("WAYLAND_DISPLAY"):
        return
    if not os.environ.get("DISPLAY"):
        raise UserError(
            "There is no display to open the window on (DISPLAY is not set). Start it from a "
            "desktop or over ssh -X. `workbench fit` needs no display."
        )
    plugin_directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)
    try:
        ctypes.CDLL(f"{plugin_directory}/platforms/libqxcb.so")
    except OSError as error:
        raise _build_missing_library_error(error) from error
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # The connection stays open, since some servers reset when their last client disconnects.
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))):
        raise UserError(f"Cannot connect to the display DISPLAY={os.environ['DISPLAY']}.")
