// Kubernetes' amounts, such as `500m` and `256Mi`.
import type { Json } from '../data/plain.ts';

const DECIMAL_UNITS = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_UNITS = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** NaN for anything but a quantity. */
export function amountOf(quantity: Json | undefined): number {
  const [, digits, unit = ''] = /^([-+]?[\d.]+(?:e[-+]?\d+)?)([a-z]*)$/i.exec(String(quantity)) ?? [];
  const [decimal, binary] = [DECIMAL_UNITS.indexOf(unit), BINARY_UNITS.indexOf(unit)];
  const scale = decimal >= 0 ? 1000 ** (decimal - 3) : binary >= 0 ? 1024 ** (binary + 1) : Number.NaN;
  return Number((Number(digits) * scale).toPrecision(15));
}
