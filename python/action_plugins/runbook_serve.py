"""Serves runbook from inside ansible-playbook, which has found its configuration and collections by now."""

from __future__ import annotations

import os
import sys

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp: object = None, task_vars: dict[str, object] | None = None) -> dict[str, object]:
        sys.path.append(os.path.dirname(os.path.dirname(__file__)))
        from runbook_bridge.call import Helper
        from runbook_bridge.server import serve

        serve(os.environ["RUNBOOK_SOCKET"], Helper(self._task, self._play_context, self._loader, task_vars or {}))
        return {}
