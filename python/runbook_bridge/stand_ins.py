"""The small parts of Ansible and Jinja that filter plugins import, so that neither has to be installed."""

from __future__ import annotations

import collections.abc
import configparser
import functools
import importlib.util
import io
import sys
import types
import urllib.parse
from typing import Callable, NoReturn

warnings: list[str] = []


def package(name: str, folder: str | None = None) -> types.ModuleType:
    if name not in sys.modules:
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = []
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(package(parent), child, sys.modules[name])
    if folder and folder not in sys.modules[name].__path__:
        sys.modules[name].__path__.append(folder)
    return sys.modules[name]


def provide(names: str, **members: object) -> None:
    for name in names.split():
        vars(package(name)).update(members)


def public(module: types.ModuleType) -> dict[str, object]:
    return {name: member for name, member in vars(module).items() if not name.startswith("_")}


def subclasses(base: type, names: str) -> dict[str, type]:
    return {name: type(name, (base,), {}) for name in names.split()}


class AnsibleError(Exception):
    def __init__(self, message: object = "", *_: object, **__: object) -> None:
        super().__init__(message)
        self.message = str(message)


def provide_errors() -> None:
    errors = subclasses(
        AnsibleError,
        """AnsibleAssertionError AnsibleFilterError AnsibleLookupError AnsibleOptionsError AnsibleParserError
        AnsiblePluginError AnsibleRuntimeError AnsibleTemplateError AnsibleUndefinedVariable""",
    )
    type_error = type("AnsibleTypeError", (errors["AnsibleFilterError"], TypeError), {})
    provide("ansible.errors", AnsibleError=AnsibleError, AnsibleTemplatePluginError=errors["AnsibleFilterError"])
    provide("ansible.errors", AnsibleTypeError=type_error, AnsibleFilterTypeError=type_error, **errors)


def converter(wanted: type) -> Callable[[object], object]:
    def convert(obj: object, encoding: str = "utf-8", errors: str = "", nonstring: str = "simplerepr") -> object:
        if not isinstance(obj, (str, bytes)):
            if nonstring == "passthru":
                return obj
            if nonstring == "strict":
                raise TypeError("obj must be a string type")
            obj = "" if nonstring == "empty" else str(obj)
        if isinstance(obj, wanted):
            return obj
        handler = "surrogateescape" if not errors or errors.startswith("surrogate_") else errors
        return obj.encode(encoding, handler) if isinstance(obj, str) else obj.decode(encoding, handler)

    return convert


def raise_from(error: BaseException, cause: BaseException | None) -> NoReturn:
    raise error from cause


def provide_six() -> None:
    six = "ansible.module_utils.six"
    provide(six, PY2=False, PY3=True, string_types=(str,), integer_types=(int,), text_type=str, binary_type=bytes)
    provide(six, StringIO=io.StringIO, BytesIO=io.BytesIO, raise_from=raise_from)
    provide(six, iteritems=lambda d: iter(d.items()), iterkeys=iter, itervalues=lambda d: iter(d.values()))
    provide(f"{six}.moves", StringIO=io.StringIO, configparser=configparser, reduce=functools.reduce)
    provide(f"{six}.moves", range=range, zip=zip, map=map, filter=filter)
    provide(f"{six}.moves.urllib.parse", **public(urllib.parse))
    provide(f"{six}.moves.collections_abc", **public(collections.abc))


def is_string(value: object) -> bool:
    return isinstance(value, (str, bytes))


def is_sequence(value: object, include_strings: bool = False) -> bool:
    return isinstance(value, collections.abc.Sequence) and (include_strings or not is_string(value))


def is_iterable(value: object, include_strings: bool = False) -> bool:
    return isinstance(value, collections.abc.Iterable) and (include_strings or not is_string(value))


def boolean(value: object, strict: bool = True) -> bool:
    word = value.strip().lower() if isinstance(value, str) else value
    if word in ("y", "yes", "on", "1", "true", "t", 1):
        return True
    if strict and word not in ("n", "no", "off", "0", "false", "f", 0):
        raise TypeError(f"{value!r} is not a boolean")
    return False


def provide_module_utils() -> None:
    utils = "ansible.module_utils"
    converters = {"to_text": converter(str), "to_native": converter(str), "to_bytes": converter(bytes)}
    provide(f"{utils}._text {utils}.common.text.converters {utils}.basic", **converters)
    provide(f"{utils}.basic", missing_required_lib=lambda name, *_, **__: f"Python cannot import {name}")
    provide(f"{utils}.common._collections_compat {utils}.common.collections", **public(collections.abc))
    provide(f"{utils}.common.collections", is_string=is_string, is_sequence=is_sequence, is_iterable=is_iterable)
    provide(f"{utils}.parsing.convert_bool", boolean=boolean)


class Display:
    """Warnings reach the run. All else that it is told is dropped."""

    verbosity = 0

    def warning(self, msg: object, *_: object, **__: object) -> None:
        warnings.append(str(msg))

    deprecated = error = warning

    def __getattr__(self, name: str) -> Callable[[], None]:
        return lambda *_, **__: None


def pass_argument(function: types.FunctionType) -> types.FunctionType:
    vars(function)["jinja_pass_arg"] = True
    return function


def provide_jinja() -> None:
    decorators = dict.fromkeys(("pass_context", "pass_environment", "pass_eval_context"), pass_argument)
    provide("jinja2 jinja2.utils jinja2.filters", **decorators)
    provide("jinja2 jinja2.runtime", **subclasses(object, "Undefined StrictUndefined"))
    errors = subclasses(AnsibleError, "TemplateError TemplateRuntimeError UndefinedError FilterArgumentError")
    provide("jinja2 jinja2.exceptions", **errors)


def install() -> None:
    provide_errors()
    provide_six()
    provide_module_utils()
    provide("ansible.utils.display", Display=Display)
    unsafe = {**subclasses(str, "AnsibleUnsafe AnsibleUnsafeText"), **subclasses(bytes, "AnsibleUnsafeBytes")}
    provide("ansible.utils.unsafe_proxy", wrap_var=lambda value: value, **unsafe)
    provide("ansible.parsing.yaml.objects", AnsibleUnicode=str, AnsibleMapping=dict, AnsibleSequence=list)
    provide("ansible.parsing.yaml.objects", **subclasses(str, "AnsibleVaultEncryptedUnicode"))
    if importlib.util.find_spec("jinja2") is None:
        provide_jinja()
