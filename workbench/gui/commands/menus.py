"""The order of the commands in the menus."""

from dataclasses import dataclass
from enum import StrEnum

from workbench.gui.commands.catalog import Command


class DynamicMenu(StrEnum):
    """A submenu whose items are listed each time it opens. The value is its title."""

    RECENT_FILES = "Open &recent"
    EXAMPLES = "Exa&mples"
    APPEARANCE = "&Appearance"


@dataclass(frozen=True)
class Menu:
    title: str
    entries: tuple[Command | Menu | DynamicMenu | None, ...]  # None is a separator


SECTION_COMMANDS = (
    Command.SHOW_EXPLORE,
    Command.SHOW_MODEL,
    Command.SHOW_CHECK,
    Command.SHOW_COMPARE,
    Command.SHOW_LEARN,
    Command.SHOW_REPORT,
)
EXPORT_MENU = Menu(
    "&Export",
    (
        Command.EXPORT_REGRESSION_TABLE,
        Command.EXPORT_TABLE,
        Command.EXPORT_FIGURE,
        Command.EXPORT_REPORT,
        Command.UPDATE_REPORT,
        Command.EXPORT_SCRIPT,
        Command.EXPORT_DATA,
        Command.EXPORT_SHARED_COPY,
    ),
)
DATA_MENU = Menu(
    "&Data",
    (
        Command.COMPUTE,
        Command.SCALE,
        Command.TRANSFORM,
        Command.BIN,
        Command.RECODE,
        Command.DUMMIES,
        Command.SCORE,
        Command.SPLIT,
        Command.DEFINE,
        Command.DROP,
        None,
        Command.FILTER,
        Command.DISTINCT,
        Command.EXCLUDE,
        None,
        Command.WIDER,
        Command.LONGER,
        Command.TRANSPOSE,
        Command.JOIN,
        None,
        Command.SAVE_FITTED,
    ),
)
MENUS = (
    Menu(
        "&File",
        (
            Command.NEW_TABLE,
            Command.OPEN,
            DynamicMenu.RECENT_FILES,
            DynamicMenu.EXAMPLES,
            Command.PASTE_TABLE,
            Command.NEW_WINDOW,
            None,
            Command.IMPORT_OPTIONS,
            Command.IMPORT_NOTICES,
            Command.RELOAD,
            Command.REPLACE_FROM_FILE,
            Command.REPLACE_FROM_CLIPBOARD,
            None,
            Command.SAVE,
            Command.SAVE_AS,
            EXPORT_MENU,
            None,
            Command.CLOSE_WINDOW,
            Command.QUIT,
        ),
    ),
    Menu(
        "&Edit",
        (
            Command.UNDO,
            Command.REDO,
            None,
            Command.COPY_TABLE,
            Command.COPY_FIGURE,
            Command.ADD_TO_REPORT,
            None,
            Command.CLEAR_SELECTION,
            Command.CANCEL_JOBS,
        ),
    ),
    DATA_MENU,
    Menu(
        "&Model",
        (
            Command.FIND_VARIABLE,
            Command.ADD_INTERACTION,
            Command.EDIT_FORMULA,
            None,
            Command.NEW_MODEL,
            Command.DUPLICATE_MODEL,
            Command.RENAME_MODEL,
            Command.DELETE_MODEL,
            Command.REFIT_WITHOUT_SELECTION,
            None,
            Command.NEXT_MODEL,
            Command.PREVIOUS_MODEL,
        ),
    ),
    Menu(
        "&View",
        (
            Command.SHOW_PALETTE,
            None,
            *SECTION_COMMANDS,
            None,
            Command.NEXT_VIEW,
            Command.PREVIOUS_VIEW,
            None,
            Command.ENLARGE_FIGURE,
            Command.FIGURE_OPTIONS,
            None,
            Command.TOGGLE_BUILDER,
            Command.TOGGLE_DATA,
            Command.FOCUS_NEXT_PANE,
            None,
            Command.PRESENT,
            Command.INCREASE_TEXT_SCALE,
            Command.DECREASE_TEXT_SCALE,
            Command.RESET_TEXT_SCALE,
            DynamicMenu.APPEARANCE,
        ),
    ),
    Menu("&Help", (Command.MANUAL, Command.EXPLAIN_VIEW, Command.LICENCES)),
)
