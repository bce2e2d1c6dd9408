"""The commands, with their text, shortcuts and preconditions.

To add one, add a member to `Command`, list it in `menus.MENUS`, and bind its handler in
`workspace/bindings.py`.
"""

from dataclasses import dataclass
from enum import Enum

from PySide6.QtGui import QKeySequence

_STANDARD_KEY = QKeySequence.StandardKey


class Precondition(Enum):
    """The value is the message that the palette shows while the precondition is not satisfied."""

    NONE = ""
    BUSY = "No job is running."
    PROJECT = "Open a file first."
    DATA = "This needs open data whose steps have all run."
    RESULTS = "This needs open data and results that are up to date."
    MODEL = "This needs a model with an outcome."
    TABLE = "This view has no table."
    FIGURE = "This view has no figure."
    ITEM = "This view has no table or figure."
    SELECTION = "Select rows first, in the data or in a plot."
    UNDO = "There is no change to undo."
    REDO = "There is no change to redo."


@dataclass(frozen=True)
class CommandSpec:
    text: str  # & marks the mnemonic
    precondition: Precondition = Precondition.PROJECT
    shortcut: str | QKeySequence.StandardKey = ""  # "; " separates alternatives
    aliases: str = ""  # comma-separated search terms, such as the names in SPSS, Stata and R
    step_type: str = ""  # the step whose dialog the command opens

    @property
    def title(self) -> str:
        return self.text.replace("&", "")


def _define_step(
    text: str,
    step_type: str,
    aliases: str,
    shortcut: str = "",
    precondition: Precondition = Precondition.DATA,
) -> CommandSpec:
    return CommandSpec(text, precondition, shortcut, aliases, step_type)


class Command(Enum):
    NEW_TABLE = CommandSpec(
        "Ne&w table", Precondition.NONE, "Ctrl+Shift+N", "data entry, type data, spreadsheet, input"
    )
    OPEN = CommandSpec(
        "&Open…", Precondition.NONE, _STANDARD_KEY.Open, "import, get file, use, read.csv, load"
    )
    PASTE_TABLE = CommandSpec(
        "Open a &table from the clipboard", Precondition.NONE, "Ctrl+Shift+V", "paste"
    )
    NEW_WINDOW = CommandSpec("&New window", Precondition.NONE, _STANDARD_KEY.New)
    IMPORT_OPTIONS = CommandSpec(
        "&Import options…", aliases="encoding, separator, delimiter, header, decimal mark, sheet"
    )
    IMPORT_NOTICES = CommandSpec("Im&port notices…", aliases="warnings")
    RELOAD = CommandSpec("Re&load the data", shortcut="F5", aliases="refresh")
    REPLACE_FROM_FILE = CommandSpec("Replace the data from a &file…")
    REPLACE_FROM_CLIPBOARD = CommandSpec("Replace the data from the clip&board")
    SAVE = CommandSpec("&Save project", shortcut=_STANDARD_KEY.Save)
    SAVE_AS = CommandSpec("Save project &as…", shortcut="Ctrl+Shift+S")
    CLOSE_WINDOW = CommandSpec("&Close window", Precondition.NONE, "Ctrl+W")
    QUIT = CommandSpec("&Quit", Precondition.NONE, "Ctrl+Q", "exit")

    EXPORT_REGRESSION_TABLE = CommandSpec(
        "&Regression table of the models…",
        Precondition.MODEL,
        "Ctrl+P",
        "esttab, outreg2, stargazer, modelsummary, Word, LaTeX",
    )
    EXPORT_TABLE = CommandSpec("This &table…", Precondition.TABLE, aliases="save, Excel, CSV")
    EXPORT_FIGURE = CommandSpec(
        "This &figure…", Precondition.FIGURE, aliases="save plot, graph export, ggsave, PNG, SVG"
    )
    EXPORT_REPORT = CommandSpec(
        "Re&port…",
        Precondition.RESULTS,
        aliases="Word, docx, PDF, HTML, LaTeX, putdocx, knit, print",
    )
    UPDATE_REPORT = CommandSpec(
        "&Update the exported report", Precondition.RESULTS, "Ctrl+E", "export again"
    )
    EXPORT_SCRIPT = CommandSpec("R &script…", Precondition.RESULTS, aliases="syntax, do-file")
    EXPORT_DATA = CommandSpec(
        "&Data…", Precondition.DATA, aliases="write.csv, outsheet, save translate, Excel, Stata"
    )
    EXPORT_SHARED_COPY = CommandSpec("&Copy to share…", Precondition.MODEL, aliases="replication")

    UNDO = CommandSpec("&Undo", Precondition.UNDO, _STANDARD_KEY.Undo)
    REDO = CommandSpec("&Redo", Precondition.REDO, _STANDARD_KEY.Redo)
    COPY_TABLE = CommandSpec("Copy &table", Precondition.TABLE, "Ctrl+Shift+C")
    COPY_FIGURE = CommandSpec("Copy &figure", Precondition.FIGURE, "Ctrl+Shift+F", "plot, graph")
    ADD_TO_REPORT = CommandSpec(
        "&Add to report", Precondition.ITEM, "Ctrl+R", "insert table, insert figure"
    )
    CLEAR_SELECTION = CommandSpec("Clear the &selection of rows", Precondition.SELECTION)
    CANCEL_JOBS = CommandSpec("&Cancel the running work", Precondition.BUSY, "Esc", "stop, break")

    COMPUTE = _define_step(
        "&Compute a variable…", "compute", "generate, egen, mutate, ifelse, new variable", "Ctrl+J"
    )
    SCALE = _define_step(
        "Build a &scale from items…", "scale", "Cronbach alpha, reliability, rowmean, index"
    )
    TRANSFORM = _define_step(
        "&Transform: rescale, centre, log…", "transform", "standardize, z-score, center, scale"
    )
    BIN = _define_step("&Bin a number…", "bin", "cut, xtile, visual binning, quantile groups")
    RECODE = _define_step(
        "&Recode or merge levels…", "recode", "fct_collapse, case_when, collapse categories"
    )
    DUMMIES = _define_step("Make &dummies…", "dummies", "dummy, indicator, one-hot")
    SCORE = _define_step("&Order and score answers…", "score", "Likert, ordinal, encode, reverse")
    SPLIT = _define_step("Split select-&all answers…", "split", "multiple response, checkbox")
    DEFINE = _define_step(
        "Re&name, label, missing codes…",
        "define",
        "variable view, missing values, value labels, mvdecode, as.factor, destring, type",
    )
    DROP = _define_step("Dro&p variables…", "drop", "delete variables, remove columns")
    FILTER = _define_step(
        "&Filter rows…", "filter", "select cases, select if, keep if, drop if, subset", "Ctrl+L"
    )
    DISTINCT = _define_step("&Keep one row per key…", "distinct", "duplicates drop, distinct")
    EXCLUDE = _define_step(
        "E&xclude the selected rows…", "exclude", "outliers", precondition=Precondition.SELECTION
    )
    WIDER = _define_step("Long to &wide…", "wider", "reshape, pivot_wider, casestovars")
    LONGER = _define_step("Wide to &long…", "longer", "reshape, pivot_longer, varstocases, melt")
    TRANSPOSE = _define_step("Transpos&e…", "transpose", "flip, xpose, swap rows and columns")
    JOIN = _define_step("&Join another file…", "join", "merge, match files, left_join")
    SAVE_FITTED = _define_step(
        "Save fitted &values or residuals…",
        "fitted",
        "predict, augment, yhat",
        precondition=Precondition.MODEL,
    )

    FIND_VARIABLE = CommandSpec("&Find a variable", shortcut=_STANDARD_KEY.Find, aliases="lookfor")
    ADD_INTERACTION = CommandSpec(
        "Add an &interaction", shortcut="Ctrl+I", aliases="moderation, product term"
    )
    EDIT_FORMULA = CommandSpec("&Type the formula", shortcut="Ctrl+M")
    NEW_MODEL = CommandSpec("&New model", shortcut="Ctrl+T")
    DUPLICATE_MODEL = CommandSpec(
        "&Duplicate the model", shortcut="Ctrl+D", aliases="copy model, update"
    )
    RENAME_MODEL = CommandSpec("&Rename the model…")
    DELETE_MODEL = CommandSpec("De&lete the model", aliases="remove model")
    REFIT_WITHOUT_SELECTION = CommandSpec("Copy &without the selected rows", Precondition.SELECTION)
    NEXT_MODEL = CommandSpec("Ne&xt model", shortcut="Ctrl+PgDown")
    PREVIOUS_MODEL = CommandSpec("&Previous model", shortcut="Ctrl+PgUp")

    SHOW_PALETTE = CommandSpec("&Find a view or command…", Precondition.NONE, "Ctrl+K")
    SHOW_EXPLORE = CommandSpec("&Explore", shortcut="Ctrl+1")
    SHOW_MODEL = CommandSpec("&Model", shortcut="Ctrl+2")
    SHOW_CHECK = CommandSpec("&Check", shortcut="Ctrl+3")
    SHOW_COMPARE = CommandSpec("C&ompare", shortcut="Ctrl+4")
    SHOW_LEARN = CommandSpec("&Learn", shortcut="Ctrl+5")
    SHOW_REPORT = CommandSpec("&Report", shortcut="Ctrl+6")
    NEXT_VIEW = CommandSpec("&Next view", shortcut="Ctrl+Tab")
    PREVIOUS_VIEW = CommandSpec("&Previous view", shortcut="Ctrl+Shift+Tab")
    ENLARGE_FIGURE = CommandSpec(
        "Enlar&ge or restore the plot", Precondition.FIGURE, "F8", "maximize, zoom, figure, graph"
    )
    FIGURE_OPTIONS = CommandSpec(
        "Plot opt&ions…",
        Precondition.FIGURE,
        aliases="chart editor, graph editor, axis limits, facets, colours, colors, figure",
    )
    TOGGLE_BUILDER = CommandSpec("Show or hide the &builder", shortcut="F9", aliases="sidebar")
    TOGGLE_DATA = CommandSpec(
        "Show or hide the &data", shortcut="F10", aliases="browse, data view, data editor, grid"
    )
    FOCUS_NEXT_PANE = CommandSpec("Move &to the next pane", shortcut="F6")
    PRESENT = CommandSpec(
        "Pre&sentation", Precondition.RESULTS, "F11", "projector, full screen, slide show, lecture"
    )
    INCREASE_TEXT_SCALE = CommandSpec(
        "L&arger text", Precondition.NONE, "Ctrl++; Ctrl+=", "zoom in, font size"
    )
    DECREASE_TEXT_SCALE = CommandSpec(
        "Smaller te&xt", Precondition.NONE, "Ctrl+-", "zoom out, font size"
    )
    RESET_TEXT_SCALE = CommandSpec(
        "Normal text si&ze", Precondition.NONE, "Ctrl+0", "reset zoom, font size"
    )

    MANUAL = CommandSpec("&Manual", Precondition.NONE, "F1", "documentation, tutorial")
    EXPLAIN_VIEW = CommandSpec("&Explain this view", shortcut="Shift+F1")
    LICENCES = CommandSpec("&Licences and credits", Precondition.NONE, aliases="about, license")


STEP_COMMANDS = tuple(command for command in Command if command.value.step_type)
