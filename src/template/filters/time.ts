import { DateTime } from '../../data/datetime.ts';
import { asText, param } from '../python/arguments.ts';
import { wrongType } from '../python/errors.ts';
import { define, type FilterTable } from './define.ts';
import { floatOf } from './numbers.ts';

export const TIME_FILTERS: FilterTable = {
  to_datetime: define(asText, { format: param.text('%Y-%m-%d %H:%M:%S') }, (text, { format }) =>
    DateTime.strptime(text, format),
  ),
  strftime: define(asText, { second: param.value(null), utc: param.flag(false) }, (format, { second, utc }) => {
    const seconds =
      second === null ? Date.now() / 1000 : (floatOf(second) ?? wrongType('`second`', 'a number', second));
    const instant = DateTime.fromTimestamp(Math.floor(seconds), true).replace({ offset: 0 });
    if (!utc) return instant.astimezone().strftime(format);
    // The C library, which formats these, calls the zone GMT.
    return instant.strftime(format.replace(/%./g, (directive) => (directive === '%Z' ? 'GMT' : directive)));
  }),
};
