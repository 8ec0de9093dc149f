"""`meta: reset_connection`, which Ansible's strategy does and no module can."""

from __future__ import annotations

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp: object = None, task_vars: dict[str, object] | None = None) -> dict[str, object]:
        self._connection.reset()
        return {}
