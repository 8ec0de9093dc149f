// Values are shared and never changed, yet templates call `append` and `update`. So a template that does works on
// drafts: shallow copies, made level by level as it reads its way in, which last for that evaluation.
import { chain, type MaybePromise } from '../data/maybe.ts';
import { type Dict, isDict, isList, type Key, type List, type Value } from '../data/value.ts';
import { LazyDict } from './markers.ts';
import { markProvisional, unfold } from './provisional.ts';
import { isTuple } from './python/tuple.ts';

/** Whether each draft's members are drafts too. */
const drafts = new WeakMap<List | Dict, boolean>();

/** The draft of a lazy dict. It stays lazy until it is changed. */
export class LazyDraft extends LazyDict {
  readonly #base: LazyDict;
  readonly #members = new Map<Key, Value>();
  #edited: Map<Key, Value> | undefined;

  constructor(base: LazyDict) {
    super();
    this.#base = base;
  }

  override keys(): readonly Key[] {
    return this.#edited ? [...this.#edited.keys()] : this.#base.keys();
  }

  override get(key: Key): MaybePromise<Value | undefined> {
    if (this.#edited) return this.#edited.get(key);
    if (this.#members.has(key)) return this.#members.get(key);
    return chain(this.#base.get(key), (member) =>
      member === undefined ? undefined : this.#members.set(key, draftOf(member)).get(key),
    );
  }

  edit(): MaybePromise<Map<Key, Value>> {
    if (this.#edited) return this.#edited;
    return chain(unfold(this), (members) => {
      this.#edited = editableDict(members as Dict);
      return this.#edited;
    });
  }
}

function adopt<T extends List | Dict>(copy: T): T {
  drafts.set(copy, false);
  return markProvisional(copy);
}

/** The list itself if it is a draft, else a copy that nobody else sees. */
export const editableList = (list: List): Value[] => (drafts.has(list) ? (list as Value[]) : adopt([...list]));

export const editableDict = (dict: Dict): Map<Key, Value> =>
  drafts.has(dict) ? (dict as Map<Key, Value>) : adopt(new Map(dict));

export function draftOf(value: Value): Value {
  if (isList(value)) return isTuple(value) ? value : editableList(value);
  if (isDict(value)) return editableDict(value);
  return value instanceof LazyDict && !(value instanceof LazyDraft) ? new LazyDraft(value) : value;
}

const isDraft = (value: Value): value is List | Dict => (isList(value) || isDict(value)) && drafts.has(value);

/** The value as it is now, whatever happens to its draft later. */
export function snapshot(value: Value): Value {
  if (!isDraft(value)) return value;
  return markProvisional(isList(value) ? [...value] : new Map(value));
}

/** To be called before a member is read, since whoever reads it may go on to change it. */
export function openIfDraft(value: Value): void {
  if (isDraft(value)) openDraft(value);
}

/** A draft whose members are drafts, so that a change to one of them shows in the whole. */
export function openDraft(value: Value): Value {
  const draft = draftOf(value);
  if (!isDraft(draft) || drafts.get(draft)) return draft;
  drafts.set(draft, true);
  if (isList(draft)) for (const [at, item] of draft.entries()) editableList(draft)[at] = draftOf(item);
  else for (const [key, member] of draft) editableDict(draft).set(key, draftOf(member));
  return draft;
}
