// The `gather_facts`, `setup` and `set_fact` modules.
import * as os from 'node:os';
import { parseEnv } from 'node:util';
import { DateTime } from '../../../data/datetime.ts';
import { type Environment, isFile, readSource } from '../../../data/files.ts';
import { type Loose, toValue } from '../../../data/plain.ts';
import { parseBoolean } from '../../../data/python.ts';
import type { Value } from '../../../data/value.ts';
import { defineModule } from '../../../engine/module.ts';
import { isVariableName } from '../../../playbook/shapes.ts';
import { wildcard } from '../../../system/wildcards.ts';
import { schema as gatherSchema } from '../../generated/gather_facts.ts';
import { schema as setFactSchema } from '../../generated/set_fact.ts';
import { schema as setupSchema } from '../../generated/setup.ts';

const DISTRIBUTIONS: readonly (readonly [id: string, name: string, family: string])[] = [
  ['debian', 'Debian', 'Debian'],
  ['ubuntu', 'Ubuntu', 'Debian'],
  ['rhel', 'RedHat', 'RedHat'],
  ['centos', 'CentOS', 'RedHat'],
  ['fedora', 'Fedora', 'RedHat'],
  ['rocky', 'Rocky', 'RedHat'],
  ['almalinux', 'AlmaLinux', 'RedHat'],
  ['amzn', 'Amazon', 'RedHat'],
  ['alpine', 'Alpine', 'Alpine'],
  ['arch', 'Archlinux', 'Archlinux'],
  ['sles', 'SLES', 'Suse'],
];

function distribution(): { name: string; family: string; version: string; release: string } {
  const path = '/etc/os-release';
  const release = new Map<string, string | undefined>(
    Object.entries(parseEnv(isFile(path) ? readSource(path).text : '')),
  );
  const other = os.type() === 'Darwin' ? 'MacOSX' : (release.get('NAME') ?? os.type());
  const [, name = other, family = os.type()] = DISTRIBUTIONS.find(([id]) => id === release.get('ID')) ?? [];
  return {
    name,
    family,
    version: release.get('VERSION_ID') ?? os.release(),
    release: release.get('VERSION_CODENAME') ?? '',
  };
}

const LOCAL_TIME_FORMATS = {
  year: '%Y',
  month: '%m',
  weekday: '%A',
  weekday_number: '%w',
  weeknumber: '%W',
  day: '%d',
  hour: '%H',
  minute: '%M',
  second: '%S',
  date: '%Y-%m-%d',
  time: '%H:%M:%S',
  iso8601_basic: '%Y%m%dT%H%M%S%f',
  iso8601_basic_short: '%Y%m%dT%H%M%S',
};

function dateTime(local: DateTime, instant: Date): Loose {
  const epoch = String(Math.floor(instant.getTime() / 1000));
  const zone = new Intl.DateTimeFormat('en', { timeZoneName: 'short' }).formatToParts(instant).at(-1)?.value;
  return {
    ...Object.fromEntries(Object.entries(LOCAL_TIME_FORMATS).map(([name, format]) => [name, local.strftime(format)])),
    epoch,
    epoch_int: epoch,
    iso8601_micro: instant.toISOString().replace('Z', '000Z'),
    iso8601: instant.toISOString().replace(/\.\d+/, ''),
    tz: zone,
    tz_offset: /[+-]\d{4}/.exec(instant.toTimeString())?.[0],
  };
}

function account(environment: Environment): Pick<os.UserInfo<string>, 'username' | 'homedir' | 'shell'> {
  try {
    return os.userInfo();
  } catch {
    // A container may run under an id that has no account.
    return { username: environment.USER ?? String(process.getuid?.()), homedir: environment.HOME ?? '/', shell: '' };
  }
}

/** Each fact is worked out when it is first read, so a play that reads none pays nothing. */
function machineFacts(environment: Environment): Map<string, () => Value> {
  const [local, instant] = [DateTime.now(false), new Date()];
  const megabytes = (bytes: number): number => Math.floor(bytes / 2 ** 20);
  const facts: Record<string, () => Loose | undefined> = {
    env: () => environment,
    date_time: () => dateTime(local, instant),
    local: () => ({}),
    system: os.type,
    kernel: os.release,
    kernel_version: os.version,
    machine: os.machine,
    architecture: os.machine,
    nodename: os.hostname,
    fqdn: os.hostname,
    hostname: () => os.hostname().split('.')[0],
    domain: () => os.hostname().split('.').slice(1).join('.'),
    distribution: () => distribution().name,
    distribution_version: () => distribution().version,
    distribution_major_version: () => distribution().version.split('.')[0],
    distribution_release: () => distribution().release,
    os_family: () => distribution().family,
    user_id: () => account(environment).username,
    user_dir: () => account(environment).homedir,
    user_shell: () => account(environment).shell,
    user_uid: () => process.getuid?.(),
    user_gid: () => process.getgid?.(),
    real_user_id: () => process.getuid?.(),
    real_group_id: () => process.getgid?.(),
    effective_user_id: () => process.geteuid?.(),
    effective_group_id: () => process.getegid?.(),
    processor_vcpus: () => os.cpus().length,
    processor_nproc: os.availableParallelism,
    memtotal_mb: () => megabytes(os.totalmem()),
    memfree_mb: () => megabytes(os.freemem()),
    uptime_seconds: () => Math.floor(os.uptime()),
    interfaces: () => Object.keys(os.networkInterfaces()),
    all_ipv4_addresses: () =>
      Object.values(os.networkInterfaces())
        .flatMap((addresses) => addresses ?? [])
        .filter(({ family, internal }) => family === 'IPv4' && !internal)
        .map(({ address }) => address),
  };
  const once = (compute: () => Loose | undefined): (() => Value) => {
    let value: Value | undefined;
    return () => (value ??= toValue(compute() ?? null));
  };
  const named = Object.entries(facts).map(([name, compute]) => [`ansible_${name}`, once(compute)] as const);
  return new Map([...named, ['module_setup', () => true]]);
}

export const gatherFacts = defineModule({
  names: ['ansible.builtin.gather_facts'],
  schema: gatherSchema,
  supportsCheckMode: true,
  run(_, { request, environment }) {
    request({ type: 'gather-facts', facts: machineFacts(environment) });
    return {};
  },
});

export const setup = defineModule({
  names: ['ansible.builtin.setup'],
  schema: setupSchema,
  supportsCheckMode: true,
  run({ filter }, { request, environment }) {
    const patterns = filter.flatMap((pattern) => [pattern || '*', `ansible_${pattern}`]).map(wildcard);
    const isKept = (name: string) => patterns.length === 0 || patterns.some((regex) => regex.test(name));
    const facts = new Map([...machineFacts(environment)].filter(([name]) => isKept(name)));
    request({ type: 'gather-facts', facts });
    return { ansible_facts: new Map(Array.from(facts, ([name, read]) => [name, read()])) };
  },
});

/** Without native Jinja types, Ansible reads these four words as booleans. */
const wordToBoolean = (value: Value): Value =>
  typeof value === 'string' && /^(true|false|yes|no)$/i.test(value) ? (parseBoolean(value) ?? value) : value;

export const setFact = defineModule({
  names: ['ansible.builtin.set_fact'],
  schema: setFactSchema,
  supportsCheckMode: true,
  runsOnController: true,
  check: (args) =>
    Object.keys(args)
      .filter((name) => !isVariableName(name))
      .map((name) => ({
        code: 'argument',
        message: `\`${name}\` cannot be the name of a variable`,
        hint: 'use letters, digits and `_`',
        path: [name],
      })),
  run({ cacheable, ...given }, { request, templar }) {
    const entries = Object.entries(given);
    if (entries.length === 0) return { failed: true, msg: '`set_fact` needs at least one variable' };
    const variables = new Map(
      templar.host.native ? entries : entries.map(([name, value]) => [name, wordToBoolean(value)]),
    );
    request({ type: 'set-facts', variables });
    if (cacheable) {
      request({ type: 'gather-facts', facts: new Map(Array.from(variables, ([name, value]) => [name, () => value])) });
    }
    return { ansible_facts: variables };
  },
});
