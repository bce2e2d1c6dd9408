"""Shows the import issues of the project's sources: a few as banners, and all in a dialog."""

from functools import partial

from workbench.data.source import ImportIssue, Source
from workbench.data.steps.answers import SplitAnswers
from workbench.errors import format_count, format_list
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.source_controller import SourceController
from workbench.gui.dialogs.notices import Notice, NoticeDialog
from workbench.gui.state import ProjectState
from workbench.gui.widgets import Handler

_MAX_BANNERS = 3
_MAX_BANNER_BUTTONS = 4  # more would leave no room for the text
_MAX_LISTED_COLUMNS = 5
_DIALOG_TITLE = "Import notices"

type _SourceIssue = tuple[Source, ImportIssue]


class ImportNotices:
    def __init__(
        self, context: WindowContext, state: ProjectState, source_controller: SourceController
    ) -> None:
        self._context, self._state, self._source_controller = context, state, source_controller
        self._main_source: Source | None = None
        self._issues: list[_SourceIssue] = []
        self._dismissed_messages: set[tuple[str, str]] = set()  # of (source path, message)
        state.data_changed.connect(self._update_notices)
        state.changed.connect(self._update_notices)
        state.project_opened.connect(self._show_description)

    def _show_description(self) -> None:
        self._dismissed_messages.clear()
        self._main_source = None
        self._context.banners.remove_banners("description")
        if description := self._state.project.description:
            self._context.banners.show_banner("description", description, "reading")

    def _collect_issues(self) -> list[_SourceIssue]:
        """Return the open issues: questions first, then those that offer an alternative."""
        main_source, *other_sources = self._state.project.sources
        issues = [
            (main_source, issue) for issue in main_source.get_unresolved_issues(self._state.data)
        ]
        issues += [(source, issue) for source in other_sources for issue in source.issues]
        steps = self._state.project.steps
        offers = {("split", step.variable) for step in steps if isinstance(step, SplitAnswers)}
        issues = [
            (source, issue)
            for source, issue in issues
            if offers.isdisjoint(item.values for item in issue.resolutions)
        ]
        return sorted(issues, key=lambda item: (not item[1].is_ambiguous, not item[1].resolutions))

    def _update_notices(self) -> None:
        main_source = self._state.project.source
        if self._state.pipeline_result.source is not main_source:
            return
        if (main_source, issues := self._collect_issues()) == (self._main_source, self._issues):
            return
        self._main_source, self._issues = main_source, issues
        self._show_banners()
        for dialog in self._context.parent.findChildren(NoticeDialog):
            if dialog.windowTitle() == _DIALOG_TITLE:
                dialog.set_notices(self._build_dialog_notices())

    def _build_notice(self, source: Source, issue: ImportIssue) -> Notice:
        buttons: list[tuple[str, Handler]] = [
            (item.label, partial(self._source_controller.resolve_issue, source, issue, item))
            for item in issue.resolutions
        ]
        is_main_source = source is self._main_source
        has_encoding_choice = any(item.option == "encoding" for item in issue.resolutions)
        if has_encoding_choice or not (is_main_source or buttons):
            label = "Other encoding…" if has_encoding_choice else "Import options…"
            buttons.append((label, partial(self._source_controller.edit_import_options, source)))
        return Notice(
            issue.message if is_main_source else f"{source.file_name}: {issue.message}",
            "advice" if issue.is_ambiguous else "reading",
            buttons,
        )

    def _show_banners(self) -> None:
        banners = self._context.banners
        banners.remove_banners("notice")
        issues = [
            (source, issue)
            for source, issue in self._issues
            if (source.path, issue.message) not in self._dismissed_messages
        ]
        shown_count = len(issues) if len(issues) <= _MAX_BANNERS else _MAX_BANNERS - 1
        for index, (source, issue) in enumerate(issues[:shown_count]):
            notice = self._build_notice(source, issue)
            buttons = list(notice.buttons)
            if len(buttons) > _MAX_BANNER_BUTTONS:
                buttons = [("Choose…", self.show_all_notices)]
            elif index == len(issues) - 1 and not (buttons or source.typed_cells):
                buttons.append(("Import options…", self._source_controller.edit_import_options))
            dismiss = partial(self._dismiss_issues, [(source, issue)])
            banners.show_banner(f"notice {index}", notice.text, notice.tone, buttons, dismiss)
        if hidden_issues := [issue for _, issue in issues[shown_count:]]:
            banners.show_banner(
                "notice rest",
                _summarize_issues(hidden_issues),
                "advice" if hidden_issues[0].is_ambiguous else "reading",
                [(f"Show all {len(self._issues)}…", self.show_all_notices)],
                partial(self._dismiss_issues, issues[shown_count:]),
            )

    def _dismiss_issues(self, issues: list[_SourceIssue]) -> None:
        self._dismissed_messages.update((source.path, issue.message) for source, issue in issues)
        self._show_banners()

    def _build_dialog_notices(self) -> list[Notice]:
        return [self._build_notice(*item) for item in self._issues] or [
            Notice("There are no import notices or questions.", "plain")
        ]

    def show_all_notices(self) -> None:
        NoticeDialog(self._context.parent, _DIALOG_TITLE, self._build_dialog_notices()).open()


def _summarize_issues(issues: list[ImportIssue]) -> str:
    question_count = sum(issue.is_ambiguous for issue in issues)
    counts = {"more question": question_count, "more notice": len(issues) - question_count}
    text = format_list(format_count(count, noun) for noun, count in counts.items() if count)
    names = dict.fromkeys(name for issue in issues for name in issue.columns)
    columns = f" Columns: {format_list(names, _MAX_LISTED_COLUMNS)}." if names else ""
    return f"{text} about how the data was read.{columns}"
