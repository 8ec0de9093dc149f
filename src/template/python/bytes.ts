// Text that can hold any bytes. As under Python's `surrogateescape`, a byte that is not UTF-8 becomes a lone surrogate.
import { isUtf8 } from 'node:buffer';

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTES = /([\udc80-\udcff]+)/u;

export function bytesToText(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (isUtf8(buffer)) return buffer.toString();
  const units = Buffer.alloc(2 * buffer.length);
  let [start, written] = [0, 0];
  for (let at = 0; at < buffer.length; ) {
    const byte = buffer.readUInt8(at);
    const width = byte < 0x80 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
    if (width === 1 || isUtf8(buffer.subarray(at, at + width))) {
      at += width;
    } else {
      if (at > start) written += units.write(buffer.toString('utf8', start, at), written, 'utf16le');
      written = units.writeUInt16LE(ESCAPE_BASE + byte, written);
      start = ++at;
    }
  }
  return units.toString('utf16le', 0, written) + buffer.toString('utf8', start);
}

export function textToBytes(text: string): Buffer {
  if (!ESCAPED_BYTES.test(text)) return Buffer.from(text);
  // Latin-1 keeps the low byte of each surrogate, which is the byte that it stands for.
  return Buffer.concat(text.split(ESCAPED_BYTES).map((part, at) => Buffer.from(part, at % 2 ? 'latin1' : 'utf8')));
}
