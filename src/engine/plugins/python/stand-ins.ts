// The small parts of Ansible and Jinja that filter plugins import, so that neither has to be installed.
export const STAND_INS = `
import configparser, io, urllib.parse

def package(name, folder=None):
    if name not in sys.modules:
        sys.modules[name] = types.ModuleType(name)
        sys.modules[name].__path__ = []
        parent, _, child = name.rpartition('.')
        if parent:
            setattr(package(parent), child, sys.modules[name])
    if folder and folder not in sys.modules[name].__path__:
        sys.modules[name].__path__.append(folder)
    return sys.modules[name]

def provide(names, **members):
    for name in names.split():
        vars(package(name)).update(members)

def public(module):
    return {name: member for name, member in vars(module).items() if not name.startswith('_')}

def subclasses(base, names):
    return {name: type(name, (base,), {}) for name in names.split()}

class AnsibleError(Exception):
    def __init__(self, message='', *details, **more_details):
        super().__init__(message)
        self.message = str(message)

errors = subclasses(AnsibleError, '''
    AnsibleAssertionError AnsibleFilterError AnsibleLookupError AnsibleOptionsError AnsibleParserError
    AnsiblePluginError AnsibleRuntimeError AnsibleTemplateError AnsibleUndefinedVariable''')
type_error = type('AnsibleTypeError', (errors['AnsibleFilterError'], TypeError), {})
provide('ansible.errors', AnsibleError=AnsibleError, AnsibleTypeError=type_error, AnsibleFilterTypeError=type_error,
        AnsibleTemplatePluginError=errors['AnsibleFilterError'], **errors)

def converter(wanted, convert):
    def to_wanted(obj, encoding='utf-8', errors=None, nonstring='simplerepr'):
        if not isinstance(obj, (str, bytes)):
            if nonstring == 'passthru':
                return obj
            if nonstring == 'strict':
                raise TypeError('obj must be a string type')
            obj = '' if nonstring == 'empty' else str(obj)
        handler = 'surrogateescape' if errors is None or errors.startswith('surrogate_') else errors
        return obj if isinstance(obj, wanted) else convert(obj, encoding, handler)
    return to_wanted

to_text = converter(str, bytes.decode)
provide('ansible.module_utils._text ansible.module_utils.common.text.converters ansible.module_utils.basic',
        to_text=to_text, to_native=to_text, to_bytes=converter(bytes, str.encode))
provide('ansible.module_utils.basic', missing_required_lib=lambda name, *_, **__: 'Python cannot import %s' % name)

def raise_from(error, cause):
    raise error from cause

provide('ansible.module_utils.six', PY2=False, PY3=True, string_types=(str,), integer_types=(int,), text_type=str,
        binary_type=bytes, StringIO=io.StringIO, BytesIO=io.BytesIO, raise_from=raise_from,
        iteritems=lambda d: iter(d.items()), iterkeys=iter, itervalues=lambda d: iter(d.values()))
provide('ansible.module_utils.six.moves', StringIO=io.StringIO, configparser=configparser, range=range, zip=zip,
        map=map, filter=filter, reduce=importlib.import_module('functools').reduce)
provide('ansible.module_utils.six.moves.urllib.parse', **public(urllib.parse))

def is_string(value):
    return isinstance(value, (str, bytes))

def container_test(kind):
    return lambda value, include_strings=False: isinstance(value, kind) and (include_strings or not is_string(value))

provide('ansible.module_utils.common._collections_compat ansible.module_utils.six.moves.collections_abc '
        'ansible.module_utils.common.collections', **public(collections.abc))
provide('ansible.module_utils.common.collections', is_string=is_string,
        is_sequence=container_test(collections.abc.Sequence), is_iterable=container_test(collections.abc.Iterable))

def boolean(value, strict=True):
    word = value.strip().lower() if isinstance(value, str) else value
    if word in ('y', 'yes', 'on', '1', 'true', 't', 1):
        return True
    if strict and word not in ('n', 'no', 'off', '0', 'false', 'f', 0):
        raise TypeError('%r is not a boolean' % (value,))
    return False

provide('ansible.module_utils.parsing.convert_bool', boolean=boolean)

class Display:
    """Warnings reach the run. All else that it is told is dropped."""
    verbosity = 0

    def warning(self, msg, *_, **__):
        warnings.append(str(msg))

    deprecated = error = warning

    def __getattr__(self, name):
        return lambda *_, **__: None

provide('ansible.utils.display', Display=Display)
provide('ansible.utils.unsafe_proxy', wrap_var=lambda value: value,
        **subclasses(str, 'AnsibleUnsafe AnsibleUnsafeText'), **subclasses(bytes, 'AnsibleUnsafeBytes'))
provide('ansible.parsing.yaml.objects', AnsibleUnicode=str, AnsibleMapping=dict, AnsibleSequence=list,
        **subclasses(str, 'AnsibleVaultEncryptedUnicode'))

def pass_argument(function):
    function.jinja_pass_arg = True
    return function

if importlib.util.find_spec('jinja2') is None:
    provide('jinja2 jinja2.utils jinja2.filters',
            pass_context=pass_argument, pass_environment=pass_argument, pass_eval_context=pass_argument)
    provide('jinja2 jinja2.runtime', **subclasses(object, 'Undefined StrictUndefined'))
    provide('jinja2 jinja2.exceptions',
            **subclasses(AnsibleError, 'TemplateError TemplateRuntimeError UndefinedError FilterArgumentError'))
`;
