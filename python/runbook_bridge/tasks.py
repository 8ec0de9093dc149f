"""Runs one module or action plugin on one host. Loops, conditions and retries stay with runbook."""

from __future__ import annotations

import inspect
from typing import cast

from ansible.constants import MODULE_REQUIRE_ARGS
from ansible.executor.task_executor import TaskExecutor
from ansible.inventory.host import Host
from ansible.playbook.play_context import PlayContext
from ansible.playbook.role import Role
from ansible.playbook.task import Task
from ansible.plugins import loader
from ansible.utils.display import Display
from ansible.vars.clean import clean_facts

from .call import Call
from .names import has_action_plugin
from .variables import AnsibleCodec
from .wire import Message

#: runbook's own results have none of these, and from 2.19 they are not plain values.
DROPPED_KEYS = ("exception", "invocation", "deprecations")


class HandedTask(Task):
    """It was loaded from no file, so it is told where its files are."""

    search_path: list[str]

    def get_search_path(self) -> list[str]:
        return list(self.search_path)


class Delegation:
    """The one question that the executor has for a variable manager."""

    def __init__(self, delegate: str | None, variables: Message | None) -> None:
        self._answer = ({"ansible_delegated_vars": {delegate: variables}} if delegate else {}, delegate)

    def get_delegated_vars_and_hostname(self, *_: object) -> tuple[object, str | None]:
        return self._answer


class NoCallbacks:
    def send_callback(self, *_: object, **__: object) -> None:
        pass


def run_task(call: Call) -> Message:
    codec = AnsibleCodec(call)
    name, collections = call.text("name"), call.texts("collections")
    Display().verbosity = cast(int, call.request["verbosity"])
    # Without an action plugin, nothing but the connection reads variables.
    variables = codec.variables("host", connection_only=not has_action_plugin(name, collections))
    delegate = cast("str | None", call.request.get("delegate"))
    delegated = codec.variables("delegate", connection_only=True) if delegate else None
    args = cast(Message, codec.decode(call.request["args"]))
    if name in MODULE_REQUIRE_ARGS and "cmd" in args:
        # runbook calls a module's bare text `cmd`, which `raw` does not know.
        args["_raw_params"] = args.pop("cmd")
    task = load_task(call, {name: args}, cast(Message, codec.decode(call.request["keywords"])))
    task.delegate_to = delegate
    offered = {
        "host": Host(call.text("host")),
        "task": task,
        "job_vars": variables,
        "play_context": PlayContext(task.get_play(), call.helper.passwords, call.helper.play_context.connection_lockfd),
        "new_stdin": None,
        "loader": call.loader,
        "shared_loader_obj": loader,
        "final_q": NoCallbacks(),
        "variable_manager": Delegation(delegate, delegated),
    }
    # Its parameters differ between versions.
    wanted = {key: offered[key] for key in inspect.signature(TaskExecutor).parameters}
    executor = TaskExecutor(**wanted)  # type: ignore[arg-type]
    return report(executor.run(), call, codec)


def load_task(call: Call, action: Message, keywords: Message) -> Task:
    own = call.helper.task
    HandedTask.search_path = call.texts("searchPath")
    data = {**action, **keywords, "timeout": 0}
    if call.texts("collections"):
        data["collections"] = call.texts("collections")
    task: Task = HandedTask(block=own._parent)
    task.load_data(data, variable_manager=own.get_variable_manager(), loader=call.loader)
    if "role" in call.request:
        # Some action plugins look for files in their task's role.
        task._role = Role(play=own.get_play())
        task._role._role_name, task._role._role_path = call.texts("role")
    return task


def report(result: Message, call: Call, codec: AnsibleCodec) -> Message:
    warnings = result.pop("warnings", None)
    for warning in warnings if isinstance(warnings, list) else []:
        call.warnings.add(warning)
    facts = result.get("ansible_facts")
    shown = {key: value for key, value in result.items() if key not in DROPPED_KEYS and not key.startswith("_ansible_")}
    return {
        "result": codec.encode(shown),
        # A host must not be able to set the variables that say how to connect to it.
        "facts": codec.encode(clean_facts(facts) if isinstance(facts, dict) else {}),
        "isShown": bool(result.get("_ansible_verbose_always")),
    }
