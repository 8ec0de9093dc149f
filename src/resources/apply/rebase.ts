// Carries the difference between two versions of an object over to a third, as `git rebase` does with a commit.

import { keysOfBoth, memberOf, sameJson } from '../../data/json-equality.ts';
import { isJsonObject, type Json, type JsonObject } from '../../data/plain.ts';
import { byIdentity, type Layout, layoutOf } from './merge-keys.ts';

type Field = Json | undefined;

export interface Rebased {
  readonly object: JsonObject;
  /** The paths of the fields that were left as `onto` has them, because it differs from both other versions there. */
  readonly conflicts: readonly string[];
}

export function rebase(from: JsonObject, to: JsonObject, onto: JsonObject): Rebased {
  const conflicts: string[] = [];

  function field(from: Field, to: Field, onto: Field, layout: Layout | undefined, path: string): Field {
    if (sameJson(from, to) || sameJson(onto, to)) return onto;
    if (sameJson(onto, from)) return to;
    const versions = [from, to, onto];
    // Half of a probe or of a volume would be invalid, but labels and data stand one by one.
    if (versions.every(isJsonObject) || versions.every(isMappingOfTexts)) {
      const merged = mapping(from, to, onto, layout, `${path}.`);
      return Object.keys(merged).length > 0 || to !== undefined ? merged : undefined;
    }
    const keyed = layout?.mergeKey ? layout : versions.every(isListOfNamed) && { mergeKey: 'name' };
    if (keyed && versions.every(isListOrMissing)) return list(versions, keyed, path);
    conflicts.push(path);
    return onto;
  }

  function mapping(from: Field, to: Field, onto: Field, layout: Layout | undefined, prefix: string): JsonObject {
    const members = keysOfBoth(isJsonObject(onto) ? onto : {}, isJsonObject(to) ? to : {}).map((key) => [
      key,
      field(memberOf(from, key), memberOf(to, key), memberOf(onto, key), layout?.fields?.get(key), prefix + key),
    ]);
    return Object.fromEntries(members.filter(([, value]) => value !== undefined));
  }

  function list(versions: readonly (Json[] | undefined)[], layout: Layout, path: string): Json[] {
    const [from, to, onto] = versions.map((items = []) => byIdentity(items, layout));
    return [...new Set([...(to?.keys() ?? []), ...(onto?.keys() ?? [])])].flatMap((identity): Json[] => {
      const [was, wanted, held] = [from?.get(identity), to?.get(identity), onto?.get(identity)];
      const itemPath = `${path}[${memberOf(held ?? wanted, layout.mergeKey ?? '')}]`;
      // An item is added or removed whole.
      const isDisputed = (was === undefined || wanted === undefined) && held !== undefined && !sameJson(was, wanted);
      if (isDisputed && !sameJson(held, was ?? wanted)) {
        conflicts.push(itemPath);
        return [held];
      }
      const item = field(was, wanted, held, layout, itemPath);
      return item === undefined ? [] : [item];
    });
  }

  return { object: mapping(from, to, onto, layoutOf(onto), ''), conflicts };
}

const isMappingOfTexts = (value: Field): boolean =>
  value === undefined || (isJsonObject(value) && Object.values(value).every((member) => typeof member === 'string'));

const isListOrMissing = (value: Field): value is Json[] | undefined => value === undefined || Array.isArray(value);

const isListOfNamed = (value: Field): boolean =>
  isListOrMissing(value) && (value ?? []).every((item) => typeof memberOf(item, 'name') === 'string');

/** The JSON merge patch that makes `to` of `from`. */
export function mergePatchBetween(from: JsonObject, to: JsonObject): JsonObject {
  const edits = keysOfBoth(from, to).flatMap((key): [string, Json][] => {
    const [was, wanted] = [memberOf(from, key), memberOf(to, key)];
    if (sameJson(was, wanted)) return [];
    return [[key, isJsonObject(was) && isJsonObject(wanted) ? mergePatchBetween(was, wanted) : (wanted ?? null)]];
  });
  return Object.fromEntries(edits);
}
