"""Inventory sources that need a plugin."""

from __future__ import annotations

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager

from .call import Call
from .variables import AnsibleCodec
from .wire import Message

#: A plugin may build on the sources before it. runbook gives each reading of the inventory a worker of its own.
managers: list[InventoryManager] = []

#: runbook works these out itself.
MAGIC = ("inventory_file", "inventory_dir")


def read_source(call: Call) -> Message:
    """What the last of `sources` adds to the inventory. The others are those since the last call."""
    if not managers:
        managers.append(InventoryManager(loader=call.loader, parse=False))
    manager = managers[0]
    *earlier, source = call.texts("sources")
    for each in earlier:
        manager.parse_source(each, cache=True)
    # runbook has read those itself, and has said what is wrong with them.
    call.warnings.take()
    hosts_before = {name: dict(host.vars) for name, host in manager.hosts.items()}
    groups_before = {name: dict(group.vars) for name, group in manager.groups.items()}
    if not manager.parse_source(source, cache=True):
        raise AnsibleError(" ".join(call.warnings.take()))
    codec = AnsibleCodec(call)

    def added(now: Message, before: Message) -> object:
        is_new = {name for name in now if name not in MAGIC and (name not in before or now[name] is not before[name])}
        return codec.encode({name: value for name, value in now.items() if name in is_new})

    return {
        "hosts": [[name, added(host.vars, hosts_before.get(name, {}))] for name, host in manager.hosts.items()],
        "groups": [
            {
                "name": name,
                "variables": added(group.vars, groups_before.get(name, {})),
                "hosts": [host.name for host in group.hosts],
                "children": [child.name for child in group.child_groups],
                "priority": group.priority,
            }
            for name, group in manager.groups.items()
        ],
    }
