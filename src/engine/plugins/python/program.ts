// What the Python child runs. It is kept as a string so that it is part of the bundle.
import { STAND_INS } from './stand-ins.ts';

const PRELUDE = `
import sys
# The working directory must not shadow the standard library.
sys.path[:] = [entry for entry in sys.path if entry]
import collections.abc, datetime, importlib, importlib.util, json, os, signal, traceback, types

warnings = []
`;

/** The other end of wire.ts. */
const WIRE = `
OMIT = type('Omit', (), {'__repr__': lambda self: '<<Omit>>', '__deepcopy__': lambda self, memo: self})()
MICROSECOND = datetime.timedelta(microseconds=1)
DATE_FIELDS = ('year', 'month', 'day')
TIME_FIELDS = DATE_FIELDS + ('hour', 'minute', 'second', 'microsecond')

def decode_datetime(fields):
    zone = datetime.timezone(datetime.timedelta(seconds=fields['offset'])) if 'offset' in fields else None
    return datetime.datetime(*(fields[name] for name in TIME_FIELDS), tzinfo=zone)

DECODERS = {
    'list': list, 'tuple': tuple, 'dict': dict, 'int': int, 'float': float,
    'date': lambda fields: datetime.date(*(fields[name] for name in DATE_FIELDS)),
    'datetime': decode_datetime,
    'timedelta': lambda count: int(count) * MICROSECOND,
    'omit': lambda _: OMIT,
}

def decode(wire):
    return DECODERS[wire['type']](wire.get('value')) if 'type' in wire else wire

def encode(value):
    def tagged(kind, content):
        return {'type': kind, 'value': content}

    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2 ** 53 else tagged('int', str(value))
    if isinstance(value, float):
        return tagged('float', repr(float(value)))
    if isinstance(value, (bytes, bytearray)):
        return value.decode('utf-8', 'surrogateescape')
    if isinstance(value, collections.abc.Mapping):
        return tagged('dict', [[encode(key), encode(item)] for key, item in value.items()])
    if isinstance(value, datetime.datetime):
        fields = {name: getattr(value, name) for name in TIME_FIELDS}
        if value.utcoffset() is not None:
            fields['offset'] = value.utcoffset().total_seconds()
        return tagged('datetime', fields)
    if isinstance(value, datetime.date):
        return tagged('date', {name: getattr(value, name) for name in DATE_FIELDS})
    if isinstance(value, datetime.timedelta):
        return tagged('timedelta', str(value // MICROSECOND))
    if value is OMIT:
        return {'type': 'omit'}
    if isinstance(value, collections.abc.Iterable):
        return tagged('tuple' if isinstance(value, tuple) else 'list', [encode(item) for item in value])
    raise AnsibleError('it returned a value of type %s, which a template cannot hold' % type(value).__name__)
`;

const SERVER = `
class NoJinja:
    """Given to a plugin that asks for Jinja's context or environment. Many ask and never look."""

    def __getattr__(self, name):
        raise AnsibleError("it uses Jinja's context or environment (%s), which runbook does not provide" % name)

    __getitem__ = __getattr__

def import_plugin(path, collection):
    if collection:
        # The collection's own package, and those beside it if it is installed in the usual layout.
        folder = os.path.dirname(path)
        root = os.path.dirname(os.path.dirname(folder))
        namespace = os.path.dirname(root)
        package('ansible_collections', os.path.dirname(namespace))
        package('ansible_collections.' + collection.split('.')[0], namespace)
        package('ansible_collections.' + collection, root)
        parent = 'ansible_collections.%s.plugins.%s' % (collection, os.path.basename(folder))
        return importlib.import_module(parent + '.' + os.path.splitext(os.path.basename(path))[0])
    spec = importlib.util.spec_from_file_location('runbook_plugin_%d' % len(tables), path)
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]

tables = {}

def table_of(kind, path, collection=None):
    if (kind, path) not in tables:
        plugin = getattr(import_plugin(path, collection), kind.title() + 'Module', None)
        tables[kind, path] = getattr(plugin(), kind + 's')() if plugin else {}
    return tables[kind, path]

def describe(error, paths):
    if isinstance(error, AnsibleError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
    place = ' (%s:%d)' % (frames[-1].filename, frames[-1].lineno) if frames else ''
    if isinstance(error, ImportError) and (error.name or '').split('.')[0] == 'ansible':
        return 'it imports a part of Ansible that runbook does not provide: %s%s' % (error, place)
    return '%s: %s%s' % (type(error).__name__, error, place)

def answer(kind, name, plugins, args, keywords):
    paths = [plugin['path'] for plugin in plugins]
    reply = {'unknown': True}
    for plugin in plugins:
        function = None
        try:
            function = table_of(kind, **plugin).get(name)
            if function:
                leading = [NoJinja()] if getattr(function, 'jinja_pass_arg', None) else []
                return {'result': encode(function(*leading, *args, **keywords))}
        except (Exception, SystemExit) as error:
            reply = {'error': describe(error, paths)}
            # A file that does not load may not be the one that has the name.
            if function:
                break
    return reply

signal.signal(signal.SIGINT, signal.SIG_IGN)
os.set_inheritable(3, False)
with open(3, 'rb') as requests, open(os.dup(3), 'w') as replies:
    for line in requests:
        reply = answer(**json.loads(line, object_hook=decode))
        print(json.dumps(dict(reply, warnings=warnings)), file=replies, flush=True)
        warnings.clear()
`;

export const PROGRAM = PRELUDE + STAND_INS + WIRE + SERVER;
