"""Deserializer for R's XDR format, as specified in "R Internals".

Vectors and their attributes are retained. Functions, byte code and environments are skipped, and no
code is executed. Memory is allocated as bytes are read, never in advance from a length field.
"""

import struct
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from workbench.data.arrays import Array, Ints
from workbench.data.memory import require_memory
from workbench.errors import UserError, format_list
from workbench.formats.r_files.r_objects import (
    INTEGER,
    LIST,
    LOGICAL,
    REAL,
    STRING_VECTOR,
    DeferredVector,
    RObject,
    StringVector,
)
from workbench.formats.r_files.r_strings import (
    LENGTH_OFFSET,
    STRING_HEADER_BYTES,
    StringDecoder,
    format_deferred_strings,
)

MAX_DEPTH = 100_000  # bounds memory; R's own stack overflows sooner
_CHUNK_BYTES = 1 << 20
_INT32 = struct.Struct(">i")
_SUPPORTED_VERSIONS = (2, 3)
_NATIVE_ENCODING_VERSION = 3  # its header names the native encoding
_LONG_VECTOR_LENGTH = -1  # followed by the length as two 32-bit integers

# Fields of the 32-bit flags that precede each object
_TYPE_MASK, _REFERENCE_INDEX_SHIFT = 0xFF, 8
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10

_BYTECODE, _EXTERNAL_POINTER, _WEAK_REFERENCE, _RAW, _S4 = 21, 22, 23, 24, 25
_ALTREP, _NULL, _REFERENCE = 238, 254, 255
_SYMBOL, _PAIRLIST, _ENVIRONMENT, _LANGUAGE, _STRING = 1, 2, 4, 6, 9
_COMPLEX, _EXPRESSION_VECTOR = 15, 20
_CLOSURE, _PROMISE, _DOTS = 3, 5, 17
_PAIRLIST_TYPES = {_PAIRLIST, _CLOSURE, _PROMISE, _LANGUAGE, _DOTS}
_BUILTIN_TYPES = {7, 8}  # SPECIALSXP and BUILTINSXP
# These have no payload, such as the global environment.
_SINGLETON_TYPES = {241, 242, 250, 251, 252, 253, _NULL}
_NAMED_ENVIRONMENT_TYPES = {247, 248, 249}  # persistent reference, package and namespace
_BYTECODE_DEFINITION, _BYTECODE_REFERENCE, _BYTECODE_TYPES_WITH_ATTRIBUTES = 244, 243, {239, 240}
_VECTOR_DTYPES = {LOGICAL: "i4", INTEGER: "i4", REAL: "f8", _COMPLEX: "c16", _RAW: "u1"}


# A generator that yields the task for each nested object and is sent that object. `_run_task`
# keeps these on its own stack, so nesting is not bounded by Python's recursion limit.
type _Task[T] = Generator[RObject | _Task[Any], Any, T]


@dataclass(slots=True)
class _StringRecords:
    """Decodes a character vector when called. Smaller than a closure; a file can have millions."""

    decoder: StringDecoder
    codes: Ints
    records: tuple[bytes, ...]

    def __call__(self) -> StringVector:
        return StringVector(self.codes, self.decoder.decode_records(self.records))


class RDeserializer:
    """`read_bytes(size)` returns at most `size` decompressed bytes.

    A damaged stream raises ValueError or EOFError.
    """

    def __init__(self, read_bytes: Callable[[int], bytes], string_decoder: StringDecoder) -> None:
        self._read_decompressed, self._string_decoder = read_bytes, string_decoder
        self._buffer, self._offset = b"", 0
        self._references: list[RObject] = []

    def read_contents(self) -> dict[str, RObject] | RObject:
        """Return the named objects of a `save()` file, or the object of a `saveRDS()` file."""
        format_code = self._read_bytes(2)
        is_workspace = format_code == b"RD"
        if is_workspace:
            format_code = self._read_bytes(len(b"X3\nX\n"))[-2:]
        if format_code[:1] in (b"A", b"B") or format_code == b"\nA":
            raise UserError(
                "it is in R's ASCII or native binary format. In R, load it and save it again "
                "with save() or saveRDS(), without ascii = TRUE."
            )
        if format_code != b"X\n":
            raise UserError("it is not an R data file.")
        version, _, _ = self._read_int(), self._read_int(), self._read_int()
        if version not in _SUPPORTED_VERSIONS:
            raise UserError(
                f"its R serialization version is {version}; the supported versions are "
                f"{format_list(_SUPPORTED_VERSIONS)}."
            )
        if version == _NATIVE_ENCODING_VERSION:
            self._string_decoder.set_native_encoding(
                self._read_bytes(self._read_length()).decode("ascii")
            )
        root = _run_task(self._read_object())
        while self._read_decompressed(_CHUNK_BYTES):
            pass  # the decompressor verifies the checksum at the end of the stream
        return _convert_pairlist_to_dict(root) if is_workspace else root

    def _read_bytes(self, size: int) -> Any:
        """Return exactly `size` bytes; a writable bytearray if `size` exceeds `_CHUNK_BYTES`."""
        end = self._offset + size
        if end <= len(self._buffer):
            self._offset = end
            return self._buffer[end - size : end]
        require_memory(size, "it is damaged or too large: one of its objects")
        content = bytearray(self._buffer[self._offset :])
        while len(content) < size:
            self._buffer = self._read_decompressed(_CHUNK_BYTES)
            if not self._buffer:
                raise EOFError
            self._offset = min(size - len(content), len(self._buffer))
            content += memoryview(self._buffer)[: self._offset]
        return content if size > _CHUNK_BYTES else bytes(content)

    def _read_int(self) -> int:
        return int(_INT32.unpack(self._read_bytes(_INT32.size))[0])

    def _read_length(self) -> int:
        length = self._read_int()
        if length == _LONG_VECTOR_LENGTH:
            length = (self._read_int() << 32) + (self._read_int() & 0xFFFFFFFF)
        if length < 0:
            raise ValueError(f"negative vector length {length}")
        return length

    def _register_reference(self, r_object: RObject) -> RObject:
        self._references.append(r_object)
        return r_object

    def _read_object(self, flags: int | None = None) -> RObject | _Task[RObject]:
        """Return the next object if it contains no others, else the task that reads it."""
        flags = self._read_int() if flags is None else flags
        type_code = flags & _TYPE_MASK
        if type_code in _SINGLETON_TYPES:
            return RObject(_NULL)
        if type_code == _REFERENCE:
            return self._references[((flags >> _REFERENCE_INDEX_SHIFT) or self._read_int()) - 1]
        if type_code == _SYMBOL:
            return self._register_reference(
                RObject(_SYMBOL, self._read_strings(1).compute_values().dictionary[0])
            )
        if type_code in _NAMED_ENVIRONMENT_TYPES:
            self._read_int()
            self._read_strings(self._read_length())
            return self._register_reference(RObject(_ENVIRONMENT))
        if type_code in _PAIRLIST_TYPES:
            return self._read_pairlist(flags)
        if type_code in _VECTOR_DTYPES or type_code == STRING_VECTOR:
            vector = RObject(type_code, self._read_vector(type_code))
            return self._read_attributes(vector) if flags & _HAS_ATTRIBUTES else vector
        return self._read_compound_object(flags)

    def _read_attributes(self, r_object: RObject) -> _Task[RObject]:
        r_object.attributes = _convert_pairlist_to_dict((yield self._read_object()))
        return r_object

    def _read_compound_object(self, flags: int) -> _Task[RObject]:
        type_code = flags & _TYPE_MASK
        r_object = RObject(type_code)
        if type_code == _ALTREP:
            class_info = yield self._read_object()
            state = yield self._read_object()
            attributes = yield self._read_object()
            return self._build_altrep_vector(
                class_info.value[0][1].value, state, _convert_pairlist_to_dict(attributes)
            )
        if type_code == _ENVIRONMENT:
            self._read_int()
            self._register_reference(r_object)
            for _ in ("enclosure", "frame", "hash table", "attributes"):
                yield self._read_object()
            return r_object
        if type_code in (LIST, _EXPRESSION_VECTOR):
            r_object.value = []
            for _ in range(self._read_length()):
                r_object.value.append((yield self._read_object()))
        elif type_code == _BYTECODE:
            self._read_int()
            yield self._skip_bytecode()
        elif type_code in _BUILTIN_TYPES or type_code == _STRING:
            self._read_bytes(max(self._read_int(), 0))
        elif type_code in (_EXTERNAL_POINTER, _WEAK_REFERENCE):
            self._register_reference(r_object)
            if type_code == _EXTERNAL_POINTER:
                for _ in ("protected value", "tag"):
                    yield self._read_object()
        elif type_code != _S4:
            raise ValueError(f"unknown R object type {type_code}")
        if flags & _HAS_ATTRIBUTES:
            yield from self._read_attributes(r_object)
        return r_object

    def _read_pairlist(self, flags: int) -> _Task[RObject]:
        pairlist = RObject(flags & _TYPE_MASK, [])
        while flags & _TYPE_MASK in _PAIRLIST_TYPES:
            if flags & _HAS_ATTRIBUTES:
                yield self._read_object()
            tag = (yield self._read_object()).value if flags & _HAS_TAG else None
            pairlist.value.append((tag, (yield self._read_object())))
            flags = self._read_int()
        if (tail := (yield self._read_object(flags))).type != _NULL:
            pairlist.value.append((None, tail))
        return pairlist

    def _read_vector(self, type_code: int) -> Array | DeferredVector:
        if type_code == STRING_VECTOR:
            return self._read_strings(self._read_length())
        dtype = np.dtype(_VECTOR_DTYPES[type_code])
        values = np.frombuffer(self._read_bytes(self._read_length() * dtype.itemsize), dtype)
        return values.byteswap(inplace=values.flags.writeable) if np.little_endian else values

    def _read_strings(self, count: int) -> DeferredVector:
        """Read `count` string records. They are decoded only if their object is used."""
        record_codes: dict[bytes, int] = {}
        codes: list[int] = []
        unpack_int = _INT32.unpack_from
        while len(codes) < count:
            buffer, offset = self._buffer, self._offset
            max_offset = len(buffer) - STRING_HEADER_BYTES
            for _ in range(count - len(codes)):
                if offset > max_offset:
                    break
                length = unpack_int(buffer, offset + LENGTH_OFFSET)[0]
                if length > max_offset - offset:
                    break
                end = offset + STRING_HEADER_BYTES + (length if length > 0 else 0)
                codes.append(record_codes.setdefault(buffer[offset:end], len(record_codes)))
                offset = end
            self._offset = offset
            if len(codes) < count:  # the next record crosses a chunk boundary
                header = self._read_bytes(STRING_HEADER_BYTES)
                record = header + bytes(
                    self._read_bytes(max(unpack_int(header, LENGTH_OFFSET)[0], 0))
                )
                codes.append(record_codes.setdefault(record, len(record_codes)))
        return DeferredVector(
            count,
            _StringRecords(self._string_decoder, np.array(codes, np.int32), tuple(record_codes)),
        )

    def _build_altrep_vector(
        self, class_name: str, state: RObject, attributes: dict[str, RObject]
    ) -> RObject:
        """Return an object without a value if `class_name` is not a known ALTREP class."""
        if class_name in ("compact_intseq", "compact_realseq"):
            count, start, step = state.value.tolist()
            is_integer = class_name == "compact_intseq"
            type_code, dtype = (INTEGER, np.int32) if is_integer else (REAL, np.float64)
            sequence = DeferredVector(
                len(range(int(count))), lambda: (start + step * np.arange(count)).astype(dtype)
            )
            return RObject(type_code, sequence, attributes)
        if class_name == "deferred_string":
            (_, wrapped), (_, scipen) = state.value
            strings = DeferredVector(
                len(wrapped.value), partial(format_deferred_strings, wrapped, scipen)
            )
            return RObject(STRING_VECTOR, strings, attributes)
        if class_name.startswith("wrap_"):
            wrapped = state.value[0] if state.type == LIST else state.value[0][1]
            return RObject(wrapped.type, wrapped.value, attributes)
        return RObject(_ALTREP, None, attributes)

    def _skip_bytecode(self) -> _Task[None]:
        yield self._read_object()
        for _ in range(self._read_length()):
            type_code = self._read_int()
            if type_code == _BYTECODE:
                yield self._skip_bytecode()
            else:
                yield self._skip_bytecode_constant(type_code)

    def _skip_bytecode_constant(self, type_code: int) -> _Task[None]:
        while type_code in (
            _PAIRLIST,
            _LANGUAGE,
            _BYTECODE_DEFINITION,
            *_BYTECODE_TYPES_WITH_ATTRIBUTES,
        ):
            if type_code == _BYTECODE_DEFINITION:
                _, type_code = self._read_int(), self._read_int()
            if type_code in _BYTECODE_TYPES_WITH_ATTRIBUTES:
                yield self._read_object()
            yield self._read_object()
            yield self._skip_bytecode_constant(self._read_int())
            type_code = self._read_int()
        if type_code == _BYTECODE_REFERENCE:
            self._read_int()
        else:
            yield self._read_object()


def _run_task(task: RObject | _Task[RObject]) -> RObject:
    if isinstance(task, RObject):
        return task
    stack: list[_Task[Any]] = [task]
    result: Any = None
    while stack:
        try:
            result = stack[-1].send(result)
            if not isinstance(result, RObject):
                stack.append(result)
                result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
        if len(stack) > MAX_DEPTH:
            raise ValueError(f"its objects exceed the maximum nesting depth of {MAX_DEPTH:,}")
    root: RObject = result
    return root


def _convert_pairlist_to_dict(pairlist: RObject) -> dict[str, RObject]:
    """Return the tagged elements of `pairlist`; {} for an object of another type."""
    pairs = pairlist.value if pairlist.type == _PAIRLIST else []
    return {tag: r_object for tag, r_object in pairs if isinstance(tag, str)}
