// Kubeconfigs, merged as kubectl merges them: the first file to give a name, or a current context, wins.
import { dirname } from 'node:path';
import { didYouMean, messageOf, RunbookError } from '../../data/errors.ts';
import { readSource } from '../../data/files.ts';
import { literalValue } from '../../data/node.ts';
import { type Json, type JsonObject, toJson } from '../../data/plain.ts';
import { readYamlDocuments } from '../../data/yaml/read.ts';
import { clusterOf, type Profile, userOf } from './profile.ts';
import { Section } from './section.ts';

function readKubeconfigFile(file: string): Json {
  try {
    const [document] = readYamlDocuments(readSource(file));
    return document ? toJson(literalValue(document)) : null;
  } catch (error) {
    // With an origin the line would be shown, and it may hold a credential.
    const { origin, hint } = error instanceof RunbookError ? error : {};
    throw new RunbookError('credentials', `the kubeconfig ${origin ?? file} is unusable: ${messageOf(error)}`, {
      hint,
    });
  }
}

export class Kubeconfig {
  readonly #documents: readonly Section[];

  private constructor(documents: readonly Section[]) {
    this.#documents = documents;
  }

  static read(files: readonly string[]): Kubeconfig {
    return new Kubeconfig(
      files.map((file) => new Section(readKubeconfigFile(file), { file, directory: dirname(file) })),
    );
  }

  static of(mapping: JsonObject, directory: string): Kubeconfig {
    return new Kubeconfig([new Section(mapping, { file: undefined, directory })]);
  }

  hasContext(name: string | undefined): boolean {
    return name !== undefined && this.#entries('context').some((entry) => entry.text('name') === name);
  }

  /** The named context, or else the current one. Undefined if there is neither. */
  profile(name: string | undefined): Profile | undefined {
    const contextName = name ?? this.#documents.map((each) => each.text('current-context')).find(Boolean);
    if (!contextName) return undefined;
    const context = this.#find('context', contextName);
    const userName = context.text('user');
    return {
      context: contextName,
      namespace: context.text('namespace'),
      cluster: clusterOf(this.#find('cluster', context.text('cluster') ?? '')),
      user: userName ? userOf(this.#find('user', userName), userName) : {},
    };
  }

  /** Why there is no profile. */
  noContextError(): RunbookError {
    const names = this.#names('context');
    return new RunbookError('credentials', `no cluster is configured: ${this.#title} has no current context`, {
      hint: `${names.length > 0 ? `pass --context with one of ${names.join(', ')}` : 'add a context'}, or pass --sandbox to play against a throwaway cluster`,
    });
  }

  get #title(): string {
    const files = this.#documents.flatMap(({ home }) => home.file ?? []);
    return ['the kubeconfig', files.join(' + ')].join(' ').trim();
  }

  #entries(sort: string): Section[] {
    return this.#documents.flatMap((document) => document.sections(`${sort}s`));
  }

  #names(sort: string): string[] {
    return this.#entries(sort).flatMap((entry) => entry.text('name') ?? []);
  }

  #find(sort: 'context' | 'cluster' | 'user', name: string): Section {
    const entry = this.#entries(sort).find((each) => each.text('name') === name);
    if (entry) return entry.section(sort);
    const names = this.#names(sort);
    throw new RunbookError('credentials', `${this.#title} has no ${sort} \`${name}\``, {
      hint: didYouMean(name, names) ?? (names.length > 0 ? `it has ${names.join(', ')}` : undefined),
    });
  }
}
