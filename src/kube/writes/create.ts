import { randomInt } from 'node:crypto';
import { RunbookError } from '../../data/errors.ts';
import type { Channel } from '../channel.ts';
import type { Collection, KubeObject, WriteOptions } from '../types.ts';
import { couldBeCreatedFrom } from './holds.ts';
import { peek, unlessMissing, writeQuery } from './options.ts';

// The server's own recipe for a generated name.
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
const RANDOM_LETTERS = 5;
const LONGEST_PREFIX = 58;
const NAME_ATTEMPTS = 8;

function withGeneratedName(object: KubeObject, prefix: string): KubeObject {
  const letters = Array.from({ length: RANDOM_LETTERS }, () => NAME_LETTERS[randomInt(NAME_LETTERS.length)]);
  return { ...object, metadata: { ...object.metadata, name: prefix.slice(0, LONGEST_PREFIX) + letters.join('') } };
}

/**
 * A name can be taken only once, which makes a creation safe to repeat. So a name from `generateName` is chosen here,
 * and "already exists" after a lost reply is checked against what was sent.
 */
export async function create(channel: Channel, into: Collection, object: KubeObject, options: WriteOptions) {
  const { resource, namespace } = into;
  if (resource.namespaced && !namespace) {
    throw new RunbookError('argument', `Namespace is required for ${resource.apiVersion}.${resource.kind}`);
  }
  const query = writeQuery(channel, options);
  const prefix = object.metadata?.name ? undefined : object.metadata?.generateName;
  for (let attempt = 1; ; attempt += 1) {
    const body = typeof prefix === 'string' && prefix ? withGeneratedName(object, prefix) : object;
    const name = body.metadata?.name;
    // A review, such as a SubjectAccessReview, has no name and is not stored.
    const repeatable = Boolean(name) || !resource.verbs.includes('get');
    const reply = await channel.send(
      { resource, namespace },
      { method: 'POST', query, body, repeatable, unconditional: true },
    );
    // Admission comes before the check of the name, so a quota that the first attempt filled refuses the second.
    if (reply.inDoubt && name && (reply.code === 409 || reply.code === 403 || reply.code === 422)) {
      const stored = await unlessMissing(peek(channel, { resource, namespace, name }));
      const isOurs = stored && (prefix ? stored.metadata.generateName === prefix : couldBeCreatedFrom(stored, body));
      if (isOurs) return stored;
    }
    const isNameTaken = reply.code === 409 && prefix && !reply.inDoubt;
    if (!isNameTaken || attempt >= NAME_ATTEMPTS) return channel.objectOf(reply);
  }
}
