// Filters, tests and lookups that run in Ansible.

import { problemError } from '../../data/errors.ts';
import { LIMITS } from '../../data/limits.ts';
import { attempt } from '../../data/maybe.ts';
import { isTruthy } from '../../data/python.ts';
import type { Value } from '../../data/value.ts';
import { isList } from '../../data/value.ts';
import { splitQualified } from '../../playbook/role-paths.ts';
import type { Call, Filter, IsAuthored, Templar } from '../../template/api.ts';
import type { ExtensionKind } from '../../template/builtins.ts';
import { findBuiltin } from '../../template/builtins.ts';
import { finalize, track } from '../../template/containers.ts';
import { collectionAt } from '../catalog.ts';
import type { Lookup } from '../module.ts';
import type { PluginKind } from '../plugins/plugins.ts';
import { StandaloneError } from '../python/extensions.ts';
import { pythonTimeout } from '../python/process.ts';
import { decode, encode, type Wire } from '../python/wire.ts';
import type { Place } from '../variables/place.ts';
import { directoriesAt, missing } from './names.ts';
import { encodeAuthored, VariableServer } from './variables.ts';

async function evaluate(
  request: { readonly op: PluginKind; readonly name: string } & Record<string, unknown>,
  place: Place,
  templar: Templar,
): Promise<Value> {
  const { op, name } = request;
  const { run } = place;
  const { ansible, ansibleNames } = run.project;
  if (!(await ansibleNames.resolve(op, name, place)).name) throw problemError(await missing(op, name, place));
  const environment = await run.childEnvironment(run.env);
  const result = await ansible.call<Wire>(request, {
    subject: `the ${op} \`${name}\``,
    directories: directoriesAt(place),
    session: run.signal,
    signal: templar.host.signal ?? run.signal,
    environment: { ...environment, ...run.clusterVariables(environment) },
    timeout: pythonTimeout(run.env),
    warn: (message) => templar.host.warn(message),
    answer: new VariableServer(templar).answer,
  });
  // Ansible may have left an `omit` inside it.
  return finalize(track(decode(result), LIMITS.yamlDepth));
}

export const ansibleExtension = (kind: ExtensionKind, name: string, place: Place): Filter => ({
  async run(input, { args, keywords, templar }) {
    const request = { op: kind, name, input: encode(input), args: encode(args), keywords: encode(keywords) };
    const result = await evaluate(request, place, templar);
    return kind === 'test' ? isTruthy(result) : result;
  },
});

export const ansibleLookup = (name: string, place: Place, isAuthored: IsAuthored = () => false): Lookup => ({
  names: [name],
  async run(terms, keywords, { templar }) {
    const args = encodeAuthored([name, ...terms], isAuthored);
    const found = await evaluate(
      { op: 'lookup', name, args, keywords: encodeAuthored(keywords, isAuthored) },
      place,
      templar,
    );
    return isList(found) ? found : [found];
  },
});

/**
 * A plugin of the project's or of a collection's, wherever it has to run. The project's own Python is first tried
 * without Ansible, which starts much sooner. A collection's is written against the real one.
 */
export function findPluginExtension(kind: ExtensionKind, name: string, place: Place): Filter | undefined {
  const { catalog, ansible } = place.run.project;
  const { plugins } = catalog;
  const find = () => (kind === 'filter' ? plugins.findFilter(name) : plugins.findTest(name));
  const withFallback = (found: Filter | undefined): Filter | undefined => {
    if (!found || !plugins.isForeign(kind, name) || !ansible.isAvailable) return found;
    const inAnsible = ansibleExtension(kind, name, place);
    if (splitQualified(name) || plugins.needsAnsible.has(`${kind} ${name}`)) return inAnsible;
    const fallBack = async (error: unknown, input: Value, call: Call) => {
      if (!(error instanceof StandaloneError)) throw error;
      const result = await inAnsible.run(input, call);
      plugins.needsAnsible.add(`${kind} ${name}`);
      return result;
    };
    return {
      run: (input, call) =>
        attempt(
          () => found.run(input, call),
          (error) => fallBack(error, input, call),
        ),
    };
  };
  const loaded = find();
  if (loaded) return withFallback(loaded);
  const qualified = name.includes('.') && !findBuiltin(kind, name) ? splitQualified(name) : undefined;
  if (!qualified || !collectionAt(qualified.collection, place)) return undefined;
  // A collection's plugins are loaded by the first call of one.
  return {
    async run(input, call) {
      await catalog.loadCollectionsFor(name, [], place);
      return (withFallback(find()) ?? ansibleExtension(kind, name, place)).run(input, call);
    },
  };
}
