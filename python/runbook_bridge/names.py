"""What Ansible finds under a name, after following redirects."""

from __future__ import annotations

import re
from pathlib import Path
from typing import cast

from ansible.constants import MODULE_REQUIRE_ARGS
from ansible.errors import AnsibleError
from ansible.module_utils.basic import FILE_COMMON_ARGUMENTS
from ansible.plugins import loader
from ansible.plugins.loader import PluginLoadContext
from ansible.utils.plugin_docs import get_docstring

from .call import Call
from .wire import Message

#: A quoted word, or the name of a keyword argument.
OPTION_IN_SOURCE = re.compile(r"""(?<=["'])[\w-]+(?=["'])|\b\w+(?==)""")


def find_module(name: str, collections: list[str]) -> tuple[PluginLoadContext, PluginLoadContext]:
    """The module and the action plugin of that name. Either may be unresolved."""
    search = [*collections, "ansible.legacy"] if collections else None
    module = loader.module_loader.find_plugin_with_context(name, collection_list=search)
    return module, loader.action_loader.find_plugin_with_context(name, collection_list=search)


def has_action_plugin(name: str, collections: list[str]) -> bool:
    module, action = find_module(name, collections)
    return bool(action.resolved or module.action_plugin)


def resolve(call: Call) -> Message:
    """With `name` if it is found, and otherwise perhaps with a `reason`."""
    kind, name = call.text("kind"), call.text("name")
    try:
        if kind == "module":
            return resolve_module(name, call.texts("collections"))
        if kind == "lookup":
            context = loader.lookup_loader.find_plugin_with_context(name)
            return {"name": context.resolved_fqcn or name} if context.resolved else explain(context)
        return {"name": name} if getattr(loader, f"{kind}_loader").get(name) else {}
    except KeyError as error:
        # Either there is no such collection, or one of its files needs a library.
        return {"reason": error.args[0]} if re.search(r"No module named '(?!ansible_collections)", str(error)) else {}
    except AnsibleError as error:
        return {"reason": str(error)}


def resolve_module(name: str, collections: list[str]) -> Message:
    module, action = find_module(name, collections)
    found = action if action.resolved and not (module.resolved and module.action_plugin) else module
    if not found.resolved:
        return explain(module)
    resolved = found.resolved_fqcn or name
    return {"name": resolved, "takesBareText": resolved in MODULE_REQUIRE_ARGS}


def explain(context: PluginLoadContext) -> Message:
    redirects = context.redirect_list or []
    return {"redirect": redirects[-1]} if len(redirects) > 1 else {}


def members_of_group(call: Call) -> list[str]:
    """The modules of a `module_defaults` group."""
    _, members = call.helper.task._resolve_group(call.text("name"), mandatory=False)
    return cast("list[str]", members)


def documented_options(call: Call) -> Message | None:
    """None for a module that documents none, or takes any."""
    module, action = find_module(call.text("name"), call.texts("collections"))
    if not module.plugin_resolved_path:
        return None
    path = Path(module.plugin_resolved_path)
    try:
        documentation = get_docstring(
            str(path), loader.fragment_loader, collection_name=module.plugin_resolved_collection, plugin_type="module"
        )[0]
    except Exception:
        # Documentation that does not parse is no fault of the playbook's.
        return None
    options = (documentation or {}).get("options")
    if not isinstance(options, dict) or not options or any("free" in name for name in options):
        return None
    names = [str(name) for key, option in options.items() for name in (key, *(option or {}).get("aliases", []))]
    # A module may take more than it documents.
    source = path.read_text(errors="replace")
    common = list(FILE_COMMON_ARGUMENTS) if "add_file_common_args" in source else []
    return {
        "names": [*names, *common],
        "mentioned": sorted(set(re.findall(OPTION_IN_SOURCE, source))),
        "isCertain": not (action.resolved or module.action_plugin),
    }
