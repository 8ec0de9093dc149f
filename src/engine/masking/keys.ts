// Finds credentials inside mappings, by the keys that they are under.
import { str } from '../../data/python.ts';
import { isDict, isInt, isList, type Value } from '../../data/value.ts';

/** Such as `adminPassword`, `client_secret` and `X-Api-Key`, but not `existingSecret` or `secretName`, which are names. */
const CREDENTIAL_KEY =
  /(?:pass(?:word|wd|phrase)|token|authorization|cookie|^secret|(?:client|shared)[-_]?secret|(?:api|access|secret|private|license|client)[-_]?key(?:-data)?)$/i;

export const isCredentialKey = (key: string): boolean => CREDENTIAL_KEY.test(key);

/** The texts and numbers that lie, at any depth, under a key that `isSecret`. */
export function secretsUnder(value: Value, isSecret: (key: string) => boolean, inside = false): string[] {
  if (isList(value)) return value.flatMap((item) => secretsUnder(item, isSecret, inside));
  if (!isDict(value)) return inside && (typeof value === 'string' || isInt(value)) ? [str(value)] : [];
  return [...value].flatMap(([key, item]) => secretsUnder(item, isSecret, inside || isSecret(str(key))));
}
