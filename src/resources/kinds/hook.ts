import { param } from '../declaring/parameters.ts';
import type * as models from '../models/forklift.ts';
import { defineKind } from '../resource.ts';
import { count, exactlyOne, reference, text } from './shared/parameters.ts';
import { condition, FORKLIFT_TIMEOUT, forkliftBlocker } from './shared/states.ts';

export class Hook extends defineKind({
  apiVersion: 'forklift.konveyor.io/v1beta1',
  kind: 'Hook',
  namespaced: true,
  model: param.model<models.Hook>(),
  parameters: {
    image: text,
    /** The playbook's text. It is sent as base64. */
    playbook: text.encoded((playbook) => Buffer.from(playbook).toString('base64')),
    serviceAccount: text,
    /** In seconds. */
    deadline: count,
    /** A job template of Ansible Automation Platform. */
    aap: param.openObject({
      jobTemplateId: param.integer().required(),
      url: text,
      tokenSecret: reference,
      timeout: param.integer(),
    }),
  },
  rules: {
    ...exactlyOne('image', 'aap'),
    '`playbook` needs `image`': (given) => given.playbook === undefined || given.image !== undefined,
  },
  readiness: { timeout: FORKLIFT_TIMEOUT, ready: condition('Ready'), failed: forkliftBlocker },
}) {}
