"""The base class of the records in `project.json`."""

from msgspec import Struct


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    pass
