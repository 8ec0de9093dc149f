// Noticing edits to a chart on disk, whose version people seldom raise while they work on it.

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { isDirectory, listDirectory } from '../../../data/files.ts';
import { compareText, str } from '../../../data/python.ts';
import { isDict, isList } from '../../../data/value.ts';
import { ModuleFailure } from '../../../engine/module.ts';
import type { Helm } from './program.ts';
import { dryRunOnServer, noteSecretsIn, textOfRelease } from './releases.ts';

/** A label of the release. Helm copies labels to later revisions, so the value names the revision that it is true of. */
const DIGEST_LABEL = 'runbook/chart-digest';
/** A label's value has at most 63 characters. */
const DIGEST_LENGTH = 40;

export class LocalChart {
  readonly #helm: Helm;
  readonly #digest: string | undefined;

  private constructor(helm: Helm, digest: string | undefined) {
    this.#helm = helm;
    this.#digest = digest;
  }

  /** Undefined before Helm 3.13, which has neither labels nor dry runs on the server. */
  static async read(helm: Helm, path: string): Promise<LocalChart | undefined> {
    if (await helm.isAtLeast(3, 13)) return new LocalChart(helm, await digestOf(helm, path));
    helm.context.warn('with Helm before 3.13, an edit to a local chart is deployed only if its version changes');
    return undefined;
  }

  /** For `--labels`, when this chart is deployed. */
  label(revision: number): string | undefined {
    return this.#digest && `${DIGEST_LABEL}=${revision}-${this.#digest}`;
  }

  /** The manifests before and after, if deploying the chart with these arguments would change them. */
  async edits(name: string, revision: number, rendering: readonly string[]) {
    const recorded = await this.#recordedDigest(name, revision);
    if (recorded && recorded === this.#digest) return undefined;
    const isEdited = recorded !== undefined && this.#digest !== undefined;
    const before = await this.#deployed(name);
    try {
      const after = await this.#render(rendering);
      if (after === before) return undefined;
      // Without a digest, an edit can be told from a random value only by rendering again.
      return isEdited || !agrees(before, after, await this.#render(rendering)) ? { before, after } : undefined;
    } catch (error) {
      if (!(error instanceof ModuleFailure)) throw error;
      // Deploying an edit that breaks the chart fails the task. A chart that may be unchanged need not fail it.
      if (isEdited) return { prepared: 'The chart has been edited, and could not be rendered.' };
      const reason = String(error.fields.stderr || error.message).trim();
      this.#helm.context.warn(`the chart could not be rendered, so any edits to it are not deployed: ${reason}`);
      return undefined;
    }
  }

  /** Undefined if somebody else made this revision. */
  async #recordedDigest(name: string, revision: number): Promise<string | undefined> {
    const template = `--template={{ index .Release.Labels "${DIGEST_LABEL}" }}`;
    const [of, digest] = (await this.#helm.run(['get', 'all', template, '--', name])).stdout.trim().split('-');
    return of === String(revision) ? digest : undefined;
  }

  async #deployed(name: string): Promise<string> {
    const helm = this.#helm;
    return this.#joined(await Promise.all([textOfRelease(helm, 'manifest', name), textOfRelease(helm, 'hooks', name)]));
  }

  /** On the server, so that `lookup` finds the passwords that the chart made earlier. */
  async #render(rendering: readonly string[]): Promise<string> {
    const release = await dryRunOnServer(this.#helm, ['upgrade'], rendering);
    const hooks = release?.get('hooks');
    const hookTexts = (isList(hooks) ? hooks : [])
      .filter(isDict)
      .map((hook) => `---\n# Source: ${str(hook.get('path') ?? '')}\n${str(hook.get('manifest') ?? '')}`);
    return this.#joined([str(release?.get('manifest') ?? ''), ...hookTexts]);
  }

  /** Versions of helm differ in the blank lines between documents, and running the hooks reorders them. */
  #joined(texts: readonly string[]): string {
    const documents = texts.flatMap((text) => text.split(/^---$/m)).map((document) => document.trim());
    const sourceOf = (document: string) => document.split('\n', 1)[0] ?? '';
    const sorted = documents.filter(Boolean).sort((one, other) => compareText(sourceOf(one), sourceOf(other)));
    const joined = `${sorted.join('\n---\n')}\n`;
    noteSecretsIn(joined, this.#helm.context);
    return joined;
  }
}

/** Of the files that helm would load, subcharts included. Undefined if it cannot pack them. */
async function digestOf(helm: Helm, path: string): Promise<string | undefined> {
  const archive = isDirectory(path) ? await pack(helm, path) : path;
  if (!archive) return undefined;
  const files: string[] = [];
  // The archive's own bytes will not do, since they hold the time.
  await (await import('tar')).list({
    file: archive,
    onReadEntry(entry) {
      const hash = createHash('sha256');
      entry
        .on('data', (chunk) => hash.update(chunk))
        .on('end', () => files.push(`${hash.digest('hex')} ${entry.path}`));
    },
    filter: (name) => !/\/(Chart|requirements)\.lock$/.test(name),
  });
  return createHash('sha256').update(files.sort().join('\n')).digest('hex').slice(0, DIGEST_LENGTH);
}

async function pack(helm: Helm, folder: string): Promise<string | undefined> {
  const destination = join(helm.scratch, 'packed');
  try {
    await helm.run(['package', `--destination=${destination}`, '--', folder]);
    return listDirectory(destination).map((name) => join(destination, name))[0];
  } catch (error) {
    // Deploying will say what is wrong, such as a missing dependency.
    if (error instanceof ModuleFailure) return undefined;
    throw error;
  }
}

/** Documents, then lines, then words. */
const SEPARATORS = [/\n---\n/, /\n/, / /];

/** Whether the deployed text differs from two renderings only where they differ from each other. */
function agrees(deployed: string, first: string, second: string, separators = SEPARATORS): boolean {
  if (first === second) return deployed === first;
  const [separator, ...finer] = separators;
  if (!separator) return true;
  const [old = [], one = [], other = []] = [deployed, first, second].map((text) => text.split(separator));
  if (one.length !== other.length) return true;
  // Random text may hold spaces.
  if (old.length !== one.length) return finer.length === 0;
  return old.every((part, index) => agrees(part, one[index] ?? '', other[index] ?? '', finer));
}
