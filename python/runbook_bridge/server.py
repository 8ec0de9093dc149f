"""Forks a worker whenever runbook asks for one. A worker has a connection of its own, and serves one call at a time."""

from __future__ import annotations

import contextlib
import contextvars
import os
import re
import shutil
import signal
import socket
import sys
import time
from typing import Callable, NoReturn

from ansible.errors import AnsibleError, AnsibleUndefinedVariable

from . import inventory, names, tasks, templates
from .call import Call, Helper, Warnings
from .wire import Channel, Message, UnsupportedValueError

OPERATIONS: dict[str, Callable[[Call], object]] = {
    "resolve": names.resolve,
    "group": names.members_of_group,
    "options": names.documented_options,
    "task": tasks.run_task,
    "filter": templates.apply_plugin,
    "test": templates.apply_plugin,
    "lookup": templates.run_lookup,
    "inventory": inventory.read_source,
}

#: How long workers get to end by themselves, and then how long their programs get after SIGTERM.
GRACE_SECONDS = 0.3

#: How Ansible's errors mention a template of ours, which the user has never seen.
OUR_TEMPLATE = re.compile(r"(Unexpected templating .*? on \()?\{\{ runbook_.*? \}\}\)?: |^Error rendering template: ")


def connect(path: str) -> Channel:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(path)
    channel = Channel(connection)
    channel.send({"pid": os.getpid(), "python": sys.executable})
    return channel


def serve(path: str, helper: Helper) -> None:
    workers: set[int] = set()
    try:
        control = connect(path)
        signal.signal(signal.SIGCHLD, lambda *_: reap(workers, control))
        for message in control:
            if "fork" not in message:
                helper.learn_passwords(message)
                continue
            # A worker that ends at once must not be reaped before it is recorded.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
            pid = os.fork()
            if pid == 0:
                control.close()
                # From 2.19, the context of the helper's own task would keep every warning for itself.
                contextvars.Context().run(work, path, helper)
            workers.add(pid)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    finally:
        # runbook may have been killed, so nothing here is left to it.
        stop(workers)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        shutil.rmtree(os.path.dirname(path), ignore_errors=True)


def reap(workers: set[int], control: Channel) -> None:
    for pid in list(workers):
        with contextlib.suppress(OSError):
            found, status = os.waitpid(pid, os.WNOHANG | os.WUNTRACED)
            if not found:
                continue
            if os.WIFSTOPPED(status):
                os.killpg(pid, signal.SIGKILL)
                continue
            workers.discard(pid)
            code = os.waitstatus_to_exitcode(status)
            control.send({"pid": pid, "ending": f"exit status {code}" if code >= 0 else signal.Signals(-code).name})


def stop(workers: set[int]) -> None:
    """Idle workers end by themselves, and what their modules started on purpose lives on. Busy ones are killed."""
    deadline = time.monotonic() + GRACE_SECONDS
    while workers and time.monotonic() < deadline:
        time.sleep(0.005)
    busy = list(workers)
    for number in (signal.SIGTERM, signal.SIGKILL):
        for pid in busy:
            with contextlib.suppress(OSError):
                os.killpg(pid, number)
        if busy and number == signal.SIGTERM:
            time.sleep(GRACE_SECONDS)


def work(path: str, helper: Helper) -> NoReturn:
    status = 1
    try:
        os.setsid()
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
        warnings = Warnings()
        channel = connect(path)
        for request in channel:
            channel.send({**answer(Call(request, channel, helper, warnings)), "warnings": warnings.take()})
        status = 0
    finally:
        # Returning would run the rest of ansible-playbook a second time.
        os._exit(status)


def answer(call: Call) -> Message:
    try:
        call.prepare()
        return {"result": OPERATIONS[call.text("op")](call)}
    except (Exception, SystemExit) as error:
        return {"error": describe(error), "isUndefined": isinstance(error, AnsibleUndefinedVariable)}
    finally:
        call.loader.cleanup_all_tmp_files()


def describe(error: BaseException) -> str:
    """From 2.19, Ansible wraps a plugin's error in one that only names the plugin, as runbook does too."""
    if type(error).__name__ == "AnsibleTemplatePluginRuntimeError" and error.__cause__:
        return describe(error.__cause__)
    if not isinstance(error, (AnsibleError, UnsupportedValueError)):
        return f"{type(error).__name__}: {error}"
    # Before 2.19, each layer that an error passes through says it once more.
    return ". ".join(dict.fromkeys(OUR_TEMPLATE.sub("", str(error)).split(". ")))
