// The fast reader, for ordinary manifests. js-yaml is several times faster than `yaml`, but it keeps no places,
// turns keys into text, and has no limit on aliases. So it gives up at anything that it might read differently.
import { type LoadOptions, loadAll, Schema, type State, Type } from 'js-yaml';
import { LIMITS } from '../limits.ts';
import type { Key, Value } from '../value.ts';
import { UNPRINTABLE } from './parse.ts';
import { SCALAR_READERS, typeOfPlain } from './scalars.ts';

/** An unquoted scalar that is not text. Used as a key, js-yaml turns it into `OBJECT_KEY`. */
class Typed {
  readonly value: Value;

  constructor(text: string) {
    this.value = SCALAR_READERS[typeOfPlain(text)](text) ?? null;
  }
}

const OBJECT_KEY = '[object Object]';
/** An explicit key, a tab near the indentation, a directive, an odd marker, or a blank line after a backslash. */
const UNUSUAL = /^(?:[ -]*(?:\t|\?\s)|%|\.\.\.| +---\s*$|--- *[^\s#]|---\S)|\\\n[ \t]*\n/m;

class NotOrdinary extends Error {}

/** Undefined if the text needs the full reader, which also reports any error. */
export function loadOrdinary(text: string): Value[] | undefined {
  if (UNUSUAL.test(text) || UNPRINTABLE.test(text)) return undefined;
  const typed = new Type('typed', {
    kind: 'scalar',
    resolve: (plain: string) => typeOfPlain(plain) !== 'str',
    construct: (plain: string) => new Typed(plain),
  });
  let count = 0;
  const options: LoadOptions = {
    schema: new Schema({ implicit: [typed] }),
    json: true,
    listener(event, state) {
      if (event === 'close' && (++count > LIMITS.yamlTokens || !isOrdinary(state, text))) throw new NotOrdinary();
    },
  };
  try {
    const documents = loadAll(text, null, options).map(toValue);
    // js-yaml finds a document in text that has only comments, and indents a block scalar at the top differently.
    return documents.some((value) => typeof value === 'string') || documents.every((value) => value === null)
      ? undefined
      : documents;
  } catch {
    return undefined;
  }
}

const BEFORE_COLON = /[ \t]*:/y;

/** Looks at the node that js-yaml has just read. Its state is not a documented interface, so its version is pinned. */
function isOrdinary(state: State & { anchor?: string | null; tag?: string | null }, text: string): boolean {
  if (state.anchor !== null || (state.tag !== null && state.tag !== '?' && state.tag !== 'typed')) return false;
  // js-yaml adds a line break to text that lacks its last one, and a block scalar would take it in.
  if (state.kind === 'scalar')
    return state.position <= text.length || state.tag !== null || !state.result.endsWith('\n');
  BEFORE_COLON.lastIndex = state.position;
  return state.kind === 'mapping' || !BEFORE_COLON.test(text);
}

function toValue(loaded: unknown): Value {
  if (typeof loaded === 'string') return loaded;
  if (typeof loaded !== 'object' || loaded === null) return null;
  if (loaded instanceof Typed) return loaded.value;
  if (Array.isArray(loaded)) {
    // After an empty item, js-yaml takes an outer list's next item for one of this list.
    if (loaded.includes(null)) throw new NotOrdinary();
    return loaded.map(toValue);
  }
  const dict = new Map<Key, Value>();
  const entries = Object.entries(loaded);
  // An object moves keys that look like indexes to the front.
  if (entries.length > 1 && /^\d+$/.test(entries[0]?.[0] ?? '')) throw new NotOrdinary();
  for (const [key, item] of entries) {
    if (key === OBJECT_KEY || key === 'null' || key === '<<') throw new NotOrdinary();
    dict.set(key, toValue(item));
  }
  return dict;
}
