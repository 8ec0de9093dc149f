import { param } from '../declaring/parameters.ts';
import type * as models from '../models/cdi.ts';
import { defineKind } from '../resource.ts';
import { bindImmediate, CDI_VERSION, claimOf, claimParameters } from './shared/cdi.ts';
import { count, countGiven, objectName, text } from './shared/parameters.ts';
import { condition } from './shared/states.ts';

const REGISTRY = 'spec.template.spec.source.registry';

export class DataImportCron extends defineKind({
  apiVersion: CDI_VERSION,
  kind: 'DataImportCron',
  namespaced: true,
  model: param.model<models.DataImportCron>(),
  parameters: {
    schedule: text.required(),
    managedDataSource: objectName,
    garbageCollect: param.oneOf('Outdated', 'Never'),
    /** CDI's default is 3. */
    importsToKeep: count,
    retentionPolicy: param.oneOf('None', 'All'),
    serviceAccountName: text,
    /** A whole DataVolume, in place of the registry's and the claim's parameters. */
    template: param.model(),
    url: text.at(`${REGISTRY}.url`),
    imageStream: text.at(`${REGISTRY}.imageStream`),
    pullMethod: param.oneOf('pod', 'node').at(`${REGISTRY}.pullMethod`),
    certConfigMap: text.at(`${REGISTRY}.certConfigMap`),
    ...claimParameters,
    bindImmediate,
  },
  rules: {
    'exactly one of `template`, `url` and `imageStream` must be given': ({ template, url, imageStream }) =>
      countGiven(template, url, imageStream) === 1,
    '`template` excludes the parameters of the registry and of the claim': (given) =>
      !given.template || countGiven(given.pullMethod, given.certConfigMap, ...Object.values(claimOf(given))) === 0,
    '`imageStream` needs `pullMethod` to be node': (given) => !given.imageStream || given.pullMethod === 'node',
  },
  derive: (given) => (given.template ? {} : { 'spec.template.spec.storage': claimOf(given) }),
  readiness: { ready: condition('UpToDate') },
}) {}
