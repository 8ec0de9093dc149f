"""Filters, tests and lookups."""

from __future__ import annotations

import re
from typing import cast

from ansible.errors import AnsibleError
from ansible.plugins import loader
from ansible.template import Templar

from .call import Call
from .variables import AnsibleCodec, as_template


def apply_filter(call: Call) -> object:
    return evaluate(call, f"runbook_input() | {checked_name(call)}", wants_context(call))


def apply_test(call: Call) -> object:
    return evaluate(call, f"runbook_input() is {checked_name(call)}", wants_context(call))


def run_lookup(call: Call) -> object:
    return evaluate(call, "query", needs_variables=True)


def checked_name(call: Call) -> str:
    """It goes into a template, and `map` may have taken it from data."""
    name = call.text("name")
    if not re.fullmatch(r"\w+(\.\w+)*", name):
        raise AnsibleError(f"{name!r} cannot be the name of a plugin")
    return name


def wants_context(call: Call) -> bool:
    plugin = getattr(loader, f"{call.text('op')}_loader").get(call.text("name"))
    return hasattr(plugin.j2_function, "jinja_pass_arg")


def evaluate(call: Call, callee: str, needs_variables: bool) -> object:
    """Values go in and out through functions, so that no version of Ansible renders them or turns them into text."""
    codec = AnsibleCodec(call)
    results: list[object] = []
    args = cast("list[object]", codec.decode(call.request["args"]))

    def keep(value: object) -> str:
        results.append(codec.encode(value))
        return ""

    variables = {
        **(codec.variables() if needs_variables else {}),
        "runbook_input": lambda: codec.decode(call.request["input"]),
        "runbook_args": lambda: args,
        "runbook_keywords": lambda: codec.decode(call.request["keywords"]),
        "runbook_return": keep,
    }
    template = f"{{{{ runbook_return({callee}(*runbook_args(), **runbook_keywords())) }}}}"
    Templar(loader=call.loader, variables=variables).template(as_template(template))
    return results[0]
