"""One request of runbook's, and the parts of Ansible that serve it."""

from __future__ import annotations

import os
from typing import NoReturn, cast

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultSecret
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.plugins.loader import add_all_plugin_dirs
from ansible.utils.display import Display

from .wire import Channel, Message


class Helper:
    """The task of helper.yml, inside which every call runs."""

    def __init__(self, task: Task, play_context: PlayContext, loader: DataLoader, variables: Message) -> None:
        self.task = task
        self.play_context = play_context
        self.variables = variables
        self.passwords: dict[str, object] = {}
        # From 2.19, inline vaults are opened with this very list.
        self.vault_secrets: list[tuple[str, VaultSecret]] = loader._vault.secrets

    def learn_passwords(self, message: Message) -> None:
        self.passwords = {"conn_pass": message.get("connection"), "become_pass": message.get("become")}
        self.vault_secrets.clear()
        for secret in cast("list[dict[str, str]]", message["vault"]):
            self.vault_secrets.append((secret.get("id", "default"), VaultSecret(secret["password"].encode())))


class Warnings:
    """Takes the place of the queue through which Ansible's workers print. Only warnings are kept."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        Display().set_queue(self)  # type: ignore[arg-type]  # It calls only the two methods below.

    def send_display(self, method: str, *args: object, **keywords: object) -> None:
        if method in ("warning", "_warning"):
            self.add(args[0] if args else keywords.get("msg"))

    def send_prompt(self, **_: object) -> NoReturn:
        raise AnsibleError("a plugin that runbook hands to Ansible cannot prompt")

    def add(self, warning: object) -> None:
        """From 2.19, a warning is an object with an event."""
        self._texts.append(str(getattr(getattr(warning, "event", None), "msg", warning)).strip())

    def take(self) -> list[str]:
        texts, self._texts = self._texts, []
        return texts


class Call:
    def __init__(self, request: Message, channel: Channel, helper: Helper, warnings: Warnings) -> None:
        self.request = request
        self.helper = helper
        self.warnings = warnings
        # A loader remembers the files that it has read, which a task may have changed since.
        self.loader = DataLoader()
        self._channel = channel

    def prepare(self) -> None:
        self.loader.set_basedir(self.text("directory"))
        self.loader.set_vault_secrets(self.helper.vault_secrets)  # type: ignore[arg-type]  # Any secret will do.
        for folder in self.texts("pluginFolders"):
            add_all_plugin_dirs(folder)
        environment = cast("dict[str, str]", self.request["environment"])
        if environment != dict(os.environ):
            os.environ.clear()
            os.environ.update(environment)

    def text(self, key: str) -> str:
        return str(self.request[key])

    def texts(self, key: str) -> list[str]:
        return cast("list[str]", self.request.get(key, []))

    def ask(self, **question: object) -> object:
        """Calls back to runbook."""
        self._channel.send(question)
        reply = next(iter(self._channel), None)
        if reply is None:
            os._exit(1)
        if "error" in reply:
            raise (AnsibleUndefinedVariable if reply["isUndefined"] else AnsibleError)(str(reply["error"]))
        return reply.get("result")
