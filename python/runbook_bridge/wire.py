"""Messages as lines of JSON, and values as JSON that loses nothing. The other end is wire.ts."""

from __future__ import annotations

import collections.abc
import datetime
import json
import socket
from typing import Dict, Iterator, List, Mapping, Protocol, Tuple, cast

MICROSECOND = datetime.timedelta(microseconds=1)
DATE_FIELDS = ("year", "month", "day")
TIME_FIELDS = (*DATE_FIELDS, "hour", "minute", "second", "microsecond")

Message = Dict[str, object]


class Function(Protocol):
    """A filter or a test."""

    def __call__(self, *args: object, **keywords: object) -> object: ...


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")

    def __iter__(self) -> Iterator[Message]:
        """Ends when runbook has closed its end, or has died."""
        try:
            for line in self._lines:
                yield json.loads(line)
        except ConnectionError:
            return

    def send(self, message: Mapping[str, object]) -> None:
        self._connection.sendall(json.dumps(message).encode() + b"\n")

    def close(self) -> None:
        self._lines.close()
        self._connection.close()


class Omit:
    def __repr__(self) -> str:
        return "<<Omit>>"

    def __deepcopy__(self, memo: object) -> Omit:
        return self


OMIT = Omit()


class UnsupportedValueError(Exception):
    pass


def tagged(kind: str, content: object) -> Message:
    return {"type": kind, "value": content}


class Codec:
    def decode(self, wire: object) -> object:
        if not isinstance(wire, dict):
            return wire
        return self.decode_tagged(wire["type"], wire.get("value"))

    def decode_tagged(self, kind: str, content: object) -> object:
        if kind in ("list", "tuple"):
            items = [self.decode(item) for item in cast(List[object], content)]
            return items if kind == "list" else tuple(items)
        if kind == "dict":
            return {self.decode(key): self.decode(item) for key, item in cast(List[Tuple[object, object]], content)}
        if kind in ("date", "datetime"):
            return decode_time(kind, cast(Dict[str, int], content))
        if kind == "omit":
            return OMIT
        if kind == "float":
            return float(str(content))
        return int(str(content)) * MICROSECOND if kind == "timedelta" else int(str(content))

    def encode(self, value: object) -> object:
        if value is None or isinstance(value, (bool, str)):
            return value
        if isinstance(value, int):
            return value if abs(value) < 2**53 else tagged("int", str(value))
        if isinstance(value, float):
            return tagged("float", repr(float(value)))
        if isinstance(value, (bytes, bytearray)):
            return value.decode("utf-8", "surrogateescape")
        if isinstance(value, collections.abc.Mapping):
            return tagged("dict", [[self.encode(key), self.encode(item)] for key, item in value.items()])
        if isinstance(value, datetime.date):
            return encode_time(value)
        if isinstance(value, datetime.timedelta):
            return tagged("timedelta", str(value // MICROSECOND))
        if value is OMIT:
            return {"type": "omit"}
        if isinstance(value, collections.abc.Iterable):
            return tagged("tuple" if isinstance(value, tuple) else "list", [self.encode(item) for item in value])
        raise UnsupportedValueError(f"it returned a value of type {type(value).__name__}, which a template cannot hold")


def decode_time(kind: str, fields: Mapping[str, int]) -> datetime.date:
    day = datetime.date(fields["year"], fields["month"], fields["day"])
    if kind == "date":
        return day
    zone = datetime.timezone(datetime.timedelta(seconds=fields["offset"])) if "offset" in fields else None
    time = datetime.time(fields["hour"], fields["minute"], fields["second"], fields["microsecond"], zone)
    return datetime.datetime.combine(day, time)


def encode_time(value: datetime.date) -> Message:
    if not isinstance(value, datetime.datetime):
        return tagged("date", {name: getattr(value, name) for name in DATE_FIELDS})
    fields = {name: getattr(value, name) for name in TIME_FIELDS}
    offset = value.utcoffset()
    return tagged("datetime", fields if offset is None else {**fields, "offset": offset.total_seconds()})
