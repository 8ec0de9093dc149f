"""Filters, tests and lookups. Values go in and out through functions, so that no version of Ansible renders them."""

from __future__ import annotations

import functools
from typing import cast

from ansible.plugins import loader
from ansible.template import Templar
from jinja2 import pass_context
from jinja2.runtime import Context

from .call import Call
from .variables import AnsibleCodec, as_template
from .wire import Function, Message


@functools.lru_cache(maxsize=None)
def find_function(kind: str, name: str) -> Function:
    return cast(Function, getattr(loader, f"{kind}_loader").get(name).j2_function)


def apply_plugin(call: Call) -> object:
    """A filter or a test. Only one that asks for a part of Jinja gets a template, which is slow to compile."""
    codec = AnsibleCodec(call)
    function = find_function(call.text("op"), call.text("name"))
    args = [codec.decode(call.request["input"]), *cast("list[object]", codec.decode(call.request["args"]))]
    keywords = cast(Message, codec.decode(call.request["keywords"]))
    if not hasattr(function, "jinja_pass_arg"):
        return codec.encode(function(*args, **keywords))
    wanted = function.jinja_pass_arg.name
    results: list[object] = []

    @pass_context
    def apply(context: Context) -> str:
        parts = {"context": context, "eval_context": context.eval_ctx, "environment": context.environment}
        results.append(codec.encode(function(parts[wanted], *args, **keywords)))
        return ""

    render(
        "{{ runbook_apply() }}", {**(codec.variables() if wanted == "context" else {}), "runbook_apply": apply}, call
    )
    return results[0]


def run_lookup(call: Call) -> object:
    codec = AnsibleCodec(call)
    results: list[object] = []

    def keep(found: object) -> str:
        results.append(codec.encode(found))
        return ""

    functions = {
        "runbook_args": lambda: codec.decode(call.request["args"]),
        "runbook_keywords": lambda: codec.decode(call.request["keywords"]),
        "runbook_keep": keep,
    }
    render("{{ runbook_keep(query(*runbook_args(), **runbook_keywords())) }}", {**codec.variables(), **functions}, call)
    return results[0]


def render(template: str, variables: Message, call: Call) -> None:
    Templar(loader=call.loader, variables=variables).template(as_template(template))
