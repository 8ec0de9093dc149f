import { isUtf8 } from 'node:buffer';
import { RunbookError } from '../../../data/errors.ts';
import type { ArgumentProblem } from '../../../engine/module.ts';
import { bytesToText, textToBytes } from '../../../template/python/bytes.ts';
import { refusalsOf } from '../../local.ts';

export const BOM = '\ufeff';

interface Encoding {
  /** A byte order mark is kept, as a character. */
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
  /** Whether Python could decode these bytes. `decode` takes any. */
  isValid?(bytes: Buffer): boolean;
}

const marked = (text: string): string => (text.startsWith(BOM) ? text : BOM + text);

function singleByte(name: string, beyond: RegExp): Encoding {
  return {
    decode: (bytes) => bytes.toString('latin1'),
    isValid: (bytes) => !beyond.test(bytes.toString('latin1')),
    encode(text) {
      const character = beyond.exec(text)?.[0];
      if (character) throw new RunbookError('argument', `\`${character}\` cannot be written in ${name}`);
      return Buffer.from(text, 'latin1');
    },
  };
}

/** A code page that Node has a table for. */
function codePage(label: string, name: string): Encoding {
  const bytes = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  // Without `stream`, some releases of Node read windows-1252 as latin-1.
  const table = [...new TextDecoder(label).decode(bytes, { stream: true })];
  // Where Windows has no character, Node gives a control character and Python refuses.
  const unassigned = label.startsWith('windows') ? /[\x80-\x9f\ufffd]/ : /\ufffd/;
  const byteOf = new Map(table.map((character, byte) => [character, byte]));
  const decode = (content: Buffer): string => Array.from(content, (byte) => table[byte]).join('');
  const encodeOne = (character: string): number => {
    const byte = character === '\ufffd' ? undefined : byteOf.get(character);
    if (byte === undefined) throw new RunbookError('argument', `\`${character}\` cannot be written in ${name}`);
    return byte;
  };
  return {
    decode,
    encode: (text) => Buffer.from(Array.from(text, encodeOne)),
    isValid: (content) => !unassigned.test(decode(content)),
  };
}

function utf16(label: string, encode: Encoding['encode']): Encoding {
  return { decode: (bytes) => new TextDecoder(label, { ignoreBOM: true }).decode(bytes), encode };
}

/** An encoding by one of Python's names for it. */
export function encodingNamed(name: string): Encoding {
  const key = name.toLowerCase().replace(/[-_ ]/g, '');
  const [, windows, iso] = /^(?:(?:cp|windows)(125[0-8])|iso8859([2-8]|1[0345]))$/.exec(key) ?? [];
  if (windows || iso) return codePage(windows ? `windows-${windows}` : `iso-8859-${iso}`, name);
  switch (key) {
    case 'koi8r':
      return codePage('koi8-r', name);
    case 'latin2':
      return codePage('iso-8859-2', name);
    case 'latin9':
      return codePage('iso-8859-15', name);
    case 'utf8':
      return { decode: bytesToText, encode: textToBytes, isValid: isUtf8 };
    case 'utf8sig':
      return { decode: bytesToText, encode: (text) => textToBytes(marked(text)), isValid: isUtf8 };
    case 'ascii':
    case 'usascii':
      return singleByte(name, /\P{ASCII}/u);
    case 'latin1':
    case 'iso88591':
      return singleByte(name, /[\u{100}-\u{10ffff}]/u);
    case 'utf16':
      return utf16('utf-16le', (text) => Buffer.from(marked(text), 'utf16le'));
    case 'utf16le':
      return utf16('utf-16le', (text) => Buffer.from(text, 'utf16le'));
    case 'utf16be':
      return utf16('utf-16be', (text) => Buffer.from(text, 'utf16le').swap16());
    default:
      throw new RunbookError('unsupported', `the encoding \`${name}\` is not supported`, {
        hint: 'use utf-8, utf-16, ascii, or a code page such as latin-1 or windows-1252',
      });
  }
}

export const encodingProblems = ({ encoding }: { readonly encoding?: string | undefined }): ArgumentProblem[] =>
  encoding === undefined ? [] : refusalsOf('encoding', () => encodingNamed(encoding));
