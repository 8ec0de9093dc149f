// What an unquoted word means. These are PyYAML's rules, which are neither YAML 1.1's nor 1.2's.
import { CalendarDate, DateTime } from '../datetime.ts';
import type { Scalar } from '../node.ts';
import { parseFraction, parseOffset } from '../time-fields.ts';
import { float, int } from '../value.ts';

export type ScalarType = 'null' | 'bool' | 'int' | 'float' | 'timestamp' | 'str';

const NULL = /^(?:~|null|Null|NULL|)$/;
const BOOL = /^(?:yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF)$/;
const INT = /^[-+]?(?:0b_*[01][01_]*|0x_*[\da-fA-F][\da-fA-F_]*|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const FLOAT =
  /^(?:(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
const TIMESTAMP =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+]\d\d?(?::\d\d)?))?)?$/;

export function typeOfPlain(text: string): ScalarType {
  if (!/^[-+.\d]/.test(text))
    return text.length > 5 ? 'str' : BOOL.test(text) ? 'bool' : NULL.test(text) ? 'null' : 'str';
  if (INT.test(text)) return 'int';
  if (FLOAT.test(text)) return 'float';
  return DATE.test(text) || (text.includes(':') && TIMESTAMP.test(text)) ? 'timestamp' : 'str';
}

/** Each gives undefined for text that is not of its type, which an explicit tag can bring about. */
export const SCALAR_READERS: Readonly<Record<ScalarType, (text: string) => Scalar | undefined>> = {
  null: () => null,
  bool: (text) => (BOOL.test(text.toLowerCase()) ? /^(?:y|t|on)/i.test(text) : undefined),
  int: readInt,
  float: readFloat,
  timestamp: readTimestamp,
  str: (text) => text,
};

const unsigned = (text: string): string => text.replace(/^[-+]|_/g, '');

function readInt(text: string): Scalar | undefined {
  if (!INT.test(text)) return undefined;
  const parts = unsigned(text)
    .replace(/^0(?=\d)/, '0o')
    .split(':');
  const size = parts.reduce((total, part) => total * 60n + BigInt(part), 0n);
  return int(text.startsWith('-') ? -size : size);
}

function readFloat(text: string): Scalar | undefined {
  const digits = unsigned(text).toLowerCase();
  if (digits === '.nan') return Number.NaN;
  const parts = digits.replace('.inf', 'Infinity').split(':').reverse();
  const size = parts.reduce((total, part, place) => total + Number(part) * 60 ** place, 0);
  return digits === '' || Number.isNaN(size) ? undefined : float(text.startsWith('-') ? -size : size);
}

function readTimestamp(text: string): Scalar | undefined {
  const [, year, month, day, hour, minute, second, fraction = '', zone] = TIMESTAMP.exec(text) ?? [];
  if (year === undefined) return undefined;
  const date = { year: Number(year), month: Number(month), day: Number(day) };
  if (hour === undefined) return new CalendarDate(date);
  const clock = { hour: Number(hour), minute: Number(minute), second: Number(second) };
  const offset = zone === undefined ? undefined : parseOffset(zone);
  return new DateTime({ ...date, ...clock, microsecond: parseFraction(fraction), offset });
}
