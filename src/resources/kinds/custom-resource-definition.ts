import type { V1CustomResourceDefinition, V1CustomResourceDefinitionSpec } from '@kubernetes/client-node';
import { sleep } from '../../system/cancellation.ts';
import { fieldsOf, modelOf } from '../declaring/models.ts';
import { WaitTimeoutError } from '../errors.ts';
import { defineKind } from '../resource.ts';
import { condition, failedUnless } from './shared/states.ts';

/** Discovery cannot be watched. */
const DISCOVERY_PAUSE_MS = 100;

export class CustomResourceDefinition extends defineKind({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  namespaced: false,
  model: modelOf<V1CustomResourceDefinition>(),
  parameters: fieldsOf<V1CustomResourceDefinitionSpec>({
    group: 'required string',
    names: 'required mapping',
    scope: 'required string',
    versions: 'required mappings',
    conversion: 'mapping',
    preserveUnknownFields: 'boolean',
  }),
  readiness: {
    ready: condition('Established'),
    failed: failedUnless('NamesAccepted'),
    followUp: {
      when: 'discovery lists its kind',
      async wait({ spec: { group, versions, names } }, client, { timeout = 0 }) {
        const deadline = performance.now() + timeout * 1000;
        for (const version of versions.filter(({ served }) => served))
          while (!(await client.findResource(`${group}/${version.name}`, names.kind))) {
            if (performance.now() >= deadline) throw new WaitTimeoutError(`Discovery does not list ${names.kind}.`, []);
            await sleep(DISCOVERY_PAUSE_MS, client.scope.signal);
          }
      },
    },
  },
}) {}
