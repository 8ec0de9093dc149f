import { RunbookError } from '../../../data/errors.ts';
import type { ArgumentProblem } from '../../../engine/module.ts';
import { bytesToText, textToBytes } from '../../../template/python/bytes.ts';
import { refusalsOf } from '../../local.ts';

export const BOM = '\ufeff';

interface Encoding {
  /** A byte order mark is kept, as a character. */
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const marked = (text: string): string => (text.startsWith(BOM) ? text : BOM + text);

function singleByte(name: string, beyond: RegExp): Encoding {
  return {
    decode: (bytes) => bytes.toString('latin1'),
    encode(text) {
      const character = beyond.exec(text)?.[0];
      if (character) throw new RunbookError('argument', `\`${character}\` cannot be written in ${name}`);
      return Buffer.from(text, 'latin1');
    },
  };
}

function utf16(label: string, encode: Encoding['encode']): Encoding {
  return { decode: (bytes) => new TextDecoder(label, { ignoreBOM: true }).decode(bytes), encode };
}

/** An encoding by one of Python's names for it. */
export function encodingNamed(name: string): Encoding {
  switch (name.toLowerCase().replace(/[-_ ]/g, '')) {
    case 'utf8':
      return { decode: bytesToText, encode: textToBytes };
    case 'utf8sig':
      return { decode: bytesToText, encode: (text) => textToBytes(marked(text)) };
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
        hint: 'use utf-8, utf-16, latin-1 or ascii',
      });
  }
}

export const encodingProblems = ({ encoding }: { readonly encoding?: string | undefined }): ArgumentProblem[] =>
  encoding === undefined ? [] : refusalsOf('encoding', () => encodingNamed(encoding));
