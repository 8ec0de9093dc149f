"""Runs a project's filters and tests without Ansible, which takes half a second to start and may not be installed."""

from __future__ import annotations

import importlib
import importlib.util
import os
import signal
import socket
import sys
import traceback
import types
from typing import Dict, List, Mapping, NoReturn, Optional, cast

from runbook_bridge import stand_ins
from runbook_bridge.wire import Channel, Codec, Function, Message, UnsupportedValueError

CHANNEL_DESCRIPTOR = 3


class NoJinja:
    """Given to a plugin that asks for Jinja's context or environment. Many ask and never look."""

    def __getattr__(self, name: str) -> NoReturn:
        raise stand_ins.AnsibleError(f"it uses Jinja's context or environment ({name}), which takes Ansible")

    __getitem__ = __getattr__


class MissedImports:
    """The last of Python's finders. A plugin may catch a failed import of Ansible, and quietly do something else."""

    count = 0

    def find_spec(self, fullname: str, path: object, target: object = None) -> None:
        if fullname.startswith("ansible"):
            self.count += 1


codec = Codec()
missed = MissedImports()
tables: dict[tuple[str, str], Mapping[str, Function]] = {}
missed_ansible: set[str] = set()


def import_plugin(path: str, collection: str | None) -> types.ModuleType:
    if collection:
        # The collection's own package, and those beside it if it is installed in the usual layout.
        folder = os.path.dirname(path)
        root = os.path.dirname(os.path.dirname(folder))
        namespace = os.path.dirname(root)
        stand_ins.package("ansible_collections", os.path.dirname(namespace))
        stand_ins.package(f"ansible_collections.{collection.split('.')[0]}", namespace)
        stand_ins.package(f"ansible_collections.{collection}", root)
        stem = os.path.splitext(os.path.basename(path))[0]
        return importlib.import_module(f"ansible_collections.{collection}.plugins.{os.path.basename(folder)}.{stem}")
    spec = importlib.util.spec_from_file_location(f"runbook_plugin_{len(tables)}", path)
    if not spec or not spec.loader:
        raise ImportError(f"cannot import {path}")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]


def table_of(kind: str, path: str, collection: str | None) -> Mapping[str, Function]:
    if (kind, path) not in tables:
        before = missed.count
        plugin = getattr(import_plugin(path, collection), f"{kind.title()}Module", None)
        tables[kind, path] = getattr(plugin(), f"{kind}s")() if plugin else {}
        if missed.count > before:
            missed_ansible.add(path)
    return tables[kind, path]


def describe(error: BaseException, paths: list[str]) -> str:
    if isinstance(error, (stand_ins.AnsibleError, UnsupportedValueError)):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    if isinstance(error, ImportError) and (error.name or "").split(".")[0] == "ansible":
        return f"it imports a part of Ansible that runbook does not provide: {error}{place}"
    return f"{type(error).__name__}: {error}{place}"


def answer(request: Message) -> Message:
    """With neither a result nor an error, it is left to Ansible or to a built-in one."""
    plugins = cast(List[Dict[str, Optional[str]]], request["plugins"])
    paths = [str(plugin["path"]) for plugin in plugins]
    reply: Message = {}
    for path, plugin in zip(paths, plugins):
        function = None
        try:
            function = table_of(str(request["kind"]), path, plugin.get("collection")).get(str(request["name"]))
            if not function:
                continue
            wants_jinja = getattr(function, "jinja_pass_arg", None)
            if request["hasAnsible"] and (wants_jinja or path in missed_ansible):
                return {"error": "it needs Ansible"}
            args = cast(List[object], codec.decode(request["args"]))
            keywords = cast(Dict[str, object], codec.decode(request["keywords"]))
            return {"result": codec.encode(function(*([NoJinja()] if wants_jinja else []), *args, **keywords))}
        except (Exception, SystemExit) as error:
            reply = {"error": describe(error, paths)}
            # A file that does not load may not be the one that has the name.
            if function:
                break
    return reply


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.set_inheritable(CHANNEL_DESCRIPTOR, False)
    stand_ins.install()
    sys.meta_path.append(missed)
    channel = Channel(socket.socket(fileno=CHANNEL_DESCRIPTOR))
    for request in channel:
        channel.send({**answer(request), "warnings": stand_ins.warnings})
        stand_ins.warnings.clear()


main()
