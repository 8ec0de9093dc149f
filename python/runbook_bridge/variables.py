"""A play's variables as plugins see them, with data kept as data on every version of Ansible.

Ansible's templar takes only a plain dict, so every variable is sent. But a template in a variable is not: its place is
taken by a small template that calls back, so runbook renders it, and only if a plugin reads it.
"""

from __future__ import annotations

import importlib
import secrets
from collections.abc import Iterator, Mapping
from typing import cast

import ansible.template
from ansible.utils.unsafe_proxy import wrap_var

from .call import Call
from .wire import OMIT, Codec

#: From 2.19, text is a template only if it is marked as trusted. Before, it is one unless it is marked as unsafe.
HAS_TRUST = hasattr(ansible.template, "trust_as_template")

#: Random, so that no data can spell a call-back.
TEMPLATES = f"runbook_{secrets.token_hex(8)}"

ENCRYPTED_TYPES = ("EncryptedString", "AnsibleVaultEncryptedUnicode")


def as_template(text: str) -> str:
    return ansible.template.trust_as_template(text) if HAS_TRUST else text


def as_old_text(text: str) -> object:
    """Before 2.19, a template that gives text such as `007` or `[1]` has it read as Python, unless it is marked."""
    return wrap_var(importlib.import_module("ansible.utils.native_jinja").NativeJinjaText(text))


def may_be_template(text: str) -> bool:
    return "{" in text or text.startswith("#jinja2:")


class RemoteMapping(Mapping[object, object]):
    """A mapping that stays in runbook, such as `hostvars`. A member is rendered there when it is read."""

    #: Before 2.19, this keeps Ansible from rendering the members, and whatever is made of them.
    __UNSAFE__ = True

    def __init__(self, codec: AnsibleCodec, path: list[object]) -> None:
        self._codec = codec
        self._path = path

    def __getitem__(self, key: object) -> object:
        path = [*self._path, key]
        found = cast("list[object]", self._codec.call.ask(ask="member", path=path))
        value = self._codec.decode(found[0]) if found else OMIT
        if value is OMIT:
            raise KeyError(key)
        return as_old_text(value) if isinstance(value, str) and not HAS_TRUST else value

    raw_get = __getitem__

    def __iter__(self) -> Iterator[object]:
        return iter(cast("list[object]", self._codec.call.ask(ask="keys", path=self._path)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __deepcopy__(self, memo: object) -> RemoteMapping:
        return self


class AnsibleCodec(Codec):
    def __init__(self, call: Call) -> None:
        self.call = call
        self._templates = RemoteMapping(self, ["templates"])
        self._call_backs: dict[str, int] = {}
        self._old_omit = call.helper.variables.get("omit")

    def decode(self, wire: object) -> object:
        if isinstance(wire, str) and not HAS_TRUST and may_be_template(wire):
            return cast(object, wrap_var(wire))
        return super().decode(wire)

    def decode_tagged(self, kind: str, content: object) -> object:
        if kind == "remote":
            return RemoteMapping(self, cast("list[object]", content))
        if kind == "template":
            text = f"{{{{ {TEMPLATES}.get({content}, omit) }}}}"
            self._call_backs[text] = cast(int, content)
            return as_template(text)
        if kind == "authored":
            # A plugin may evaluate it as an expression. But it has been rendered, and must not be rendered again.
            return self.decode(content) if may_be_braced(str(content)) else as_template(str(content))
        return super().decode_tagged(kind, content)

    def encode(self, value: object) -> object:
        if type(value).__name__ in ENCRYPTED_TYPES:
            return str(value)
        if type(value).__name__ == "_OmitType" or (isinstance(value, str) and value == self._old_omit):
            return super().encode(OMIT)
        if isinstance(value, str) and value in self._call_backs:
            # A plugin has returned a variable without rendering it.
            return self.encode(self._templates.get(self._call_backs[value], OMIT))
        return super().encode(value)

    def variables(self, owner: str = "host", connection_only: bool = False) -> dict[str, object]:
        sent = self.call.ask(ask="variables", owner=owner, connectionOnly=connection_only)
        variables = cast("dict[str, object]", self.decode(sent))
        own = self.call.helper.variables
        variables.update({name: own[name] for name in ("ansible_version", "omit") if name in own})
        variables[TEMPLATES] = self._templates
        return {**variables, "vars": variables}


def may_be_braced(text: str) -> bool:
    return any(mark in text for mark in ("{{", "{%", "{#", "#jinja2:"))
