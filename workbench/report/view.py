"""The description of a view, and the sections that group the views."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum, StrEnum, auto

from workbench.project.analysis import Analysis
from workbench.project.view_id import ViewId
from workbench.project.view_settings.base import SettingKey, Settings
from workbench.report.page import Page

# Returns the reason why a view cannot serve the analysis, or "" if it can.
type Requirement = Callable[[Analysis], str]


class Section(StrEnum):
    EXPLORE = "explore"
    MODEL = "model"
    CHECK = "check"
    COMPARE = "compare"
    LEARN = "learn"
    REPORT = "report"

    @property
    def label(self) -> str:
        return self.value.capitalize()

    @property
    def question(self) -> str:
        return _QUESTIONS[self]


_QUESTIONS = frozendict(
    {
        Section.EXPLORE: "What is in my data?",
        Section.MODEL: "What does it say?",
        Section.CHECK: "Can I trust it?",
        Section.COMPARE: "Which model?",
        Section.LEARN: "How does it work?",
        Section.REPORT: "What do I hand in?",
    }
)


class ModelScope(Enum):
    """The models on which a view depends."""

    ACTIVE = auto()  # an Explore view takes its weights from the active model
    SELECTED = auto()  # all but those in `View.hidden_models`
    ALL = auto()


@dataclass(frozen=True)
class View:
    id: ViewId
    section: Section
    title: str
    build_page: Callable[[Page], None]
    _: KW_ONLY
    aliases: tuple[str, ...] = ()  # further search terms, such as the names in SPSS, Stata and R
    settings_types: tuple[type[Settings], ...] = ()  # every class that `build_page` reads
    requirements: tuple[Requirement, ...] = ()
    hidden_models: SettingKey | None = None  # a ModelIdSet, if the view has a model selector

    @property
    def model_scope(self) -> ModelScope:
        if self.section == Section.REPORT:
            return ModelScope.ALL
        return ModelScope.SELECTED if self.hidden_models else ModelScope.ACTIVE

    @property
    def shows_builder(self) -> bool:
        """Whether the view shows a model. The map can show fitted values and residuals."""
        return self.section not in (Section.EXPLORE, Section.REPORT) or self.id == ViewId.MAP

    def get_unavailable_reason(self, analysis: Analysis) -> str:
        """Call it from a worker thread: it may fit the active model."""
        return next(filter(None, (check(analysis) for check in self.requirements)), "")

    def is_available(self, analysis: Analysis) -> bool:
        return not self.get_unavailable_reason(analysis)
