import type { JsonObject } from '../../data/plain.ts';
import type { KubeObject } from '../../kube/types.ts';
import { param } from '../declaring/parameters.ts';
import type * as models from '../models/openshift.ts';
import { defineKind } from '../resource.ts';
import { objectsAt, textAt, withCause } from '../status.ts';
import { objectName, text, textMap } from './shared/parameters.ts';

const tag = param.openObject({
  name: objectName,
  from: param.openObject({
    kind: param.oneOf('DockerImage', 'ImageStreamTag', 'ImageStreamImage').required(),
    name: objectName,
    namespace: text,
  }),
  importPolicy: param.openObject({ insecure: param.boolean(), scheduled: param.boolean(), importMode: text }),
  referencePolicy: param.openObject({ type: param.oneOf('Source', 'Local').required() }),
  annotations: textMap,
  reference: param.boolean(),
});

/** A tag's images or conditions, without those of an earlier generation of the tag. */
function currentOf(stream: KubeObject, name: unknown, key: 'items' | 'conditions'): JsonObject[] {
  const wanted = objectsAt(stream, 'spec.tags').find((one) => one.name === name);
  const held = objectsAt(stream, 'status.tags').find((one) => one.tag === name);
  return objectsAt(held, key).filter(({ generation }) => !(Number(generation) < Number(wanted?.generation)));
}

const awaitedTags = (stream: KubeObject): JsonObject[] =>
  objectsAt(stream, 'spec.tags').filter(
    (one) =>
      textAt(one, 'from.kind') === 'DockerImage' && !one.reference && currentOf(stream, one.name, 'items').length === 0,
  );

const importFailures = (stream: KubeObject): string[] =>
  objectsAt(stream, 'status.tags').flatMap((held) =>
    currentOf(stream, held.tag, 'conditions')
      .filter(({ type, status }) => type === 'ImportSuccess' && status === 'False')
      .map((found) => withCause(`tag ${held.tag} was not imported`, textAt(found, 'reason'), textAt(found, 'message'))),
  );

export class ImageStream extends defineKind({
  apiVersion: 'image.openshift.io/v1',
  kind: 'ImageStream',
  namespaced: true,
  model: param.model<models.ImageStream>(),
  parameters: {
    lookupLocal: param.boolean().default(false).at('spec.lookupPolicy.local'),
    tags: param.list(tag),
    dockerImageRepository: text,
  },
  readiness: {
    ready: { when: 'each imported tag has an image', test: (stream) => awaitedTags(stream).length === 0 },
    failed: {
      when: "a tag's ImportSuccess is False",
      cause: (stream) => importFailures(stream).join(', ') || undefined,
    },
    explain: (stream) => awaitedTags(stream).map(({ name }) => `Tag ${name} has no image.`),
  },
}) {}
