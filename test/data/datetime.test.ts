import { CalendarDate, DateTime, TimeDelta } from '../../src/data/datetime.ts';
import { compare, equals } from '../../src/data/python.ts';
import { errorOf } from './support.ts';

const zoned = (text) => DateTime.strptime(text, '%Y-%m-%dT%H:%M:%S%z');
const time = zoned('2021-01-03T15:04:05+05:30');

test('a time prints as in Python', () => {
  expect(String(time)).toBe('2021-01-03 15:04:05+05:30');
  expect(time.isoformat('T', 'milliseconds')).toBe('2021-01-03T15:04:05.000+05:30');
  expect(time.repr()).toBe(
    'datetime.datetime(2021, 1, 3, 15, 4, 5, tzinfo=datetime.timezone(datetime.timedelta(seconds=19800)))',
  );
  expect(time.timestamp()).toBe(1609666445);
});

test.each([
  ['%F %T.%f %z %Z', '2021-01-03 15:04:05.000000 +0530 UTC+05:30'],
  ['%a %A %b %B %-d %e %I%p', 'Sun Sunday Jan January 3  3 03PM'],
  ['%j %U %W %G-%V-%u %w', '003 01 00 2020-53-7 0'],
  ['%c 100%% %Q', 'Sun Jan  3 15:04:05 2021 100% %Q'],
])('strftime %s', (format, expected) => expect(time.strftime(format)).toBe(expected));

test.each([
  ['3 jan 69 12:30 am', '%d %b %y %I:%M %p', '1969-01-03 00:30:00'],
  ['20240229T1.5', '%Y%m%dT%H.%f', '2024-02-29 01:00:00.500000'],
  ['2024 366', '%Y %j', '2024-12-31 00:00:00'],
  ['2020-53-7', '%G-%V-%u', '2021-01-03 00:00:00'],
  ['2021 01 Sun', '%Y %U %a', '2021-01-03 00:00:00'],
  ['0001 Z', '%Y %z', '0001-01-01 00:00:00+00:00'],
])('strptime %s', (text, format, expected) => expect(String(DateTime.strptime(text, format))).toBe(expected));

test.each([
  ['2023-02-29', '%Y-%m-%d', /out of range/],
  ['2023x', '%Y', /unconverted data remains: x/],
  ['2023x1', '%Y.%m', /does not match/],
  ['1', '%Q', /bad directive/],
])('strptime refuses %s', (text, format, message) => {
  expect(errorOf(() => DateTime.strptime(text, format)).message).toMatch(message);
});

test.each([
  [0, '0:00:00', 'datetime.timedelta(0)'],
  [-0.5, '-1 day, 23:59:59.500000', 'datetime.timedelta(days=-1, seconds=86399, microseconds=500000)'],
  [176_400, '2 days, 1:00:00', 'datetime.timedelta(days=2, seconds=3600)'],
])('%d seconds', (seconds, text, repr) => {
  const delta = TimeDelta.ofSeconds(seconds);
  expect([String(delta), delta.repr(), delta.totalSeconds()]).toEqual([text, repr, seconds]);
});

test('arithmetic and order take zones into account', () => {
  const later = zoned('2021-01-03T10:00:00Z');
  expect(String(later.since(time))).toBe('0:25:55');
  expect(compare(time, later)).toBeLessThan(0);
  expect(equals(time.add(later.since(time)), later)).toBe(true);
  expect(String(time.astimezone(0))).toBe('2021-01-03 09:34:05+00:00');
  expect(String(new CalendarDate({ year: 2024, month: 3, day: 1 }).subtract(TimeDelta.ofSeconds(86_400)))).toBe(
    '2024-02-29',
  );
});

test('a time with no zone does not mix with one that has a zone', () => {
  expect(compare(DateTime.now(), time)).toBeUndefined();
  expect(errorOf(() => DateTime.now().since(time)).message).toMatch(/offset-naive/);
});

test('a timestamp survives both clocks', () => {
  expect(String(DateTime.fromTimestamp(1609666445.25, true))).toBe('2021-01-03 09:34:05.250000');
  expect(DateTime.fromTimestamp(1609666445.25).timestamp()).toBe(1609666445.25);
});
