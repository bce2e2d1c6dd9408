"""The objects of an R data file, and access to their attributes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from workbench.data.arrays import Ints
from workbench.data.memory import require_memory

LOGICAL, INTEGER, REAL, STRING_VECTOR, LIST = 10, 13, 14, 16, 19
NA_INTEGER = -(2**31)
_MEMORY_PER_ATTRIBUTE_VALUE = 100.0


@dataclass(frozen=True)
class StringVector:
    """A dictionary-encoded character vector. None is NA."""

    codes: Ints
    dictionary: list[str | None]

    def __len__(self) -> int:
        return len(self.codes)

    def tolist(self) -> list[str | None]:
        return [self.dictionary[code] for code in self.codes.tolist()]


@dataclass(slots=True)
class DeferredVector:
    """A vector whose elements are computed on demand: strings, or an ALTREP vector such as 1:n."""

    length: int
    compute_values: Callable[[], Any]

    def __len__(self) -> int:
        return self.length


@dataclass(slots=True)
class RObject:
    type: int
    # An array, DeferredVector, list of objects, list of (tag, object) or symbol name
    value: Any = None
    attributes: dict[str, RObject] = field(default_factory=dict)

    def get_values(self) -> Any:
        return self.value.compute_values() if isinstance(self.value, DeferredVector) else self.value


def get_attribute_values(r_object: RObject, attribute_name: str) -> list[Any]:
    attribute = r_object.attributes.get(attribute_name)
    if attribute is None or attribute.type not in (INTEGER, REAL, STRING_VECTOR):
        return []
    require_memory(_MEMORY_PER_ATTRIBUTE_VALUE * len(attribute.value), "its table")
    return list(attribute.get_values().tolist())


def get_string_attribute(r_object: RObject, attribute_name: str) -> list[str | None]:
    attribute = r_object.attributes.get(attribute_name)
    is_text = attribute is not None and attribute.type == STRING_VECTOR
    return get_attribute_values(r_object, attribute_name) if is_text else []


def get_classes(r_object: RObject) -> list[str | None]:
    return get_string_attribute(r_object, "class")
