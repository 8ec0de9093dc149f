// Collects the objects that tasks would send, and notes those that it cannot.

import { type Problem, RunbookError } from '../../data/errors.ts';
import { literalValue, type SourceNode } from '../../data/node.ts';
import { toJson } from '../../data/plain.ts';
import { quotedAt } from '../../engine/masking/no-log.ts';
import type { CheckedStep } from '../../engine/preflight/preflight.ts';
import { isSecretKind, secretsIn } from '../../kube/secrets.ts';
import { isUrl } from '../../modules/kubernetes/definitions.ts';
import { oneOrMany } from '../../playbook/shapes.ts';
import { NotKnown } from '../assignments.ts';
import { Diagnostics } from '../diagnostics.ts';
import { literalText, locateFile, type Options } from '../options.ts';
import { type Manifest, manifestsIn } from './documents.ts';
import { type KnownVariables, knownVariablesOf } from './known.ts';
import { type ManifestTask, SourceReader } from './reader.ts';

const [K8S, K8S_SERVICE] = ['kubernetes.core.k8s', 'kubernetes.core.k8s_service'];

export const sendsManifests = ({ module }: CheckedStep): boolean => [K8S, K8S_SERVICE].includes(module?.names[0] ?? '');

/** Call it in the task's turn, since only earlier tasks may make the file. */
export function locateSrc(checked: CheckedStep, options: Options, found: Diagnostics): void {
  const src = options.get('src');
  const name = literalText(src);
  if (src && name && !isUrl(name)) locateFile({ subfolder: 'files', name, origin: src.origin }, checked, found);
}

export class Manifests {
  /** A template has one for each different text that it gives. */
  readonly all: Manifest[] = [];
  readonly #unchecked = new Diagnostics();
  /** By their text and place, since many plays, hosts and items can lead to one. */
  readonly #parsed = new Map<string, SourceNode[]>();
  readonly #seen = new WeakMap<SourceNode, Set<string>>();

  /** Each with the reason. */
  get unchecked(): Problem[] {
    return this.#unchecked.all.map(({ problem }) => problem);
  }

  async add(task: ManifestTask): Promise<void> {
    const { checked, options, assigned, hasAllVariables } = task;
    const isComplete = hasAllVariables && checked.place.run.project.files.locked.size === 0;
    for (const known of await knownVariablesOf(checked, assigned)) {
      const reader = new SourceReader(task, known, !isComplete || (await known.maySkipTask()), this.#parsed);
      for (const node of oneOrMany(options.get('resource_definition'))) {
        await this.#source(node, () => reader.definition(node), task, known);
      }
      for (const node of oneOrMany(options.get('src'))) await this.#source(node, () => reader.src(node), task, known);
      for (const node of await reader.templates()) {
        await this.#source(node, () => reader.template(node), task, known);
      }
    }
  }

  async #source(source: SourceNode, read: () => Promise<SourceNode[]>, task: ManifestTask, known: KnownVariables) {
    const { checked, options } = task;
    // A deletion sends no more than the object's name.
    const isSent = (await known.textOf(options.get('state'))) !== 'absent';
    const giveUp = (message: string, origin = source.origin): void => {
      if (isSent) this.#unchecked.add('warning', quotedAt(checked.place, { code: 'template', message, origin }));
    };
    const defaults = {
      apiVersion: await known.textOf(options.get('api_version'), 'v1'),
      kind: checked.module?.names[0] === K8S_SERVICE ? 'Service' : await known.textOf(options.get('kind')),
    };
    try {
      const documents = await read();
      if (documents.every((node) => literalValue(node) === null)) giveUp('it gives no object with these variables');
      for (const document of documents) {
        for (const manifest of await manifestsIn(document, defaults, known)) {
          if (manifest) this.#note(manifest, checked, isSent);
          else giveUp('its kind or version is not known', document.origin);
        }
      }
    } catch (error) {
      if (!(error instanceof RunbookError)) throw error;
      giveUp(reasonOf(error), error.origin);
    }
  }

  #note(manifest: Manifest, { place }: CheckedStep, isSent: boolean): void {
    const { node, apiVersion, kind } = manifest;
    const seen = this.#seen.get(node) ?? new Set();
    const type = `${apiVersion} ${kind} ${isSent}`;
    if (seen.has(type)) return;
    this.#seen.set(node, seen.add(type));
    if (isSent) this.all.push(manifest);
    if (!isSecretKind(kind)) return;
    const values = toJson(new Map(Array.from(node.entries, ([key, { value }]) => [key, literalValue(value)])));
    for (const secret of secretsIn({ ...values, kind: 'Secret' })) place.run.secrets.add(...secret);
  }
}

/** An error's own message may quote values, so it is shown only if it holds no more than a name. */
function reasonOf(error: RunbookError): string {
  for (let cause: unknown = error; cause instanceof RunbookError; cause = cause.cause) {
    if (cause instanceof NotKnown) return cause.message;
  }
  if (error.code === 'undefined' && /^'\w+' is undefined$/.test(error.message)) return error.message;
  if (error.code === 'syntax') return 'it is not YAML with what is known';
  return error.code === 'not-found' ? 'its file was not found' : 'it cannot be rendered with what is known';
}
