// Passes a child's requests to the API server, and shows the run's observers what a module's requests would.
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { type Duplex, pipeline } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { urlToHttpOptions } from 'node:url';
import { messageOf } from '../../data/errors.ts';
import { parseJson, stringifyJson } from '../../data/json.ts';
import { isJsonObject, toJson } from '../../data/plain.ts';
import { loadYamlDocuments } from '../../data/yaml/read.ts';
import { isApiError } from '../../kube/api-error.ts';
import { accessOf, type Call, callOf } from '../../kube/calls.ts';
import type { KubeClient, KubeObject, Observer, Target } from '../../kube/types.ts';
import { sendRequest } from '../../system/http.ts';
import { errorFields, type Log } from '../log.ts';

/** The run that a child belongs to. */
export interface ParentRun {
  readonly owner: Target;
  readonly observers: readonly Observer[];
  readonly signal: AbortSignal;
}

export function refuse(response: ServerResponse, code: number, message: string): void {
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message };
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(status));
}

function objectIn(body: Buffer, contentType = ''): KubeObject | undefined {
  if (!/json|yaml/.test(contentType)) return undefined;
  try {
    const source = body.toString();
    const json = source.startsWith('{"') ? parseJson(source) : toJson(loadYamlDocuments(source)[0] ?? null);
    return isJsonObject(json) && isJsonObject(json.metadata) ? (json as KubeObject) : undefined;
  } catch {
    // The server will say what is wrong with it.
    return undefined;
  }
}

export class Relay {
  readonly #client: KubeClient;
  readonly #run: ParentRun;
  readonly #log: Log;

  constructor(client: KubeClient, run: ParentRun, log: Log) {
    this.#client = client.with({ signal: run.signal });
    this.#run = run;
    this.#log = log;
  }

  async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      const body = await buffer(request);
      await this.#announce(request);
      const call = await callOf(request, this.#client);
      if (call) return await this.#observe(call, request, body, response);
      const answer = await this.#send(request, {}, body);
      response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      pipeline(answer, response, () => undefined);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else refuse(response, isApiError(error) ? error.statusCode : 502, messageOf(error));
    }
  }

  /** For `exec`, `attach` and `port-forward`. */
  async tunnel(request: IncomingMessage, child: Duplex, head: Buffer): Promise<void> {
    try {
      await this.#announce(request);
      const response = await this.#send(request, {});
      const { 'transfer-encoding': _, ...headers } = response.headersDistinct;
      const lines = Object.entries(headers).flatMap(([name, values = []]) => values.map((item) => `${name}: ${item}`));
      child.write([`HTTP/1.1 ${response.statusCode} ${response.statusMessage}`, ...lines, '', ''].join('\r\n'));
      child.unshift(head);
      if (response.statusCode === 101) pipeline(child, response.socket, child, () => undefined);
      else pipeline(response, child, () => undefined);
    } catch {
      child.destroy();
    }
  }

  /** As for a module, what a program creates now it may have to read and patch later. A stream also needs `create`. */
  async #announce(request: IncomingMessage): Promise<void> {
    const access = await accessOf(request, this.#client);
    if (!access) return;
    const { verb, target } = access;
    const isWhole = !target.subresource && target.resource.verbs.includes('patch');
    const mayCreate = verb === 'create' || request.headers['content-type']?.startsWith('application/apply-patch');
    const others = request.headers.upgrade ? ['get', 'create'] : isWhole && mayCreate ? ['get', 'create', 'patch'] : [];
    for (const observer of this.#run.observers) {
      for (const each of [verb, ...others]) observer.onAccess?.({ verb: each, target });
    }
  }

  async #observe(call: Call, request: IncomingMessage, body: Buffer, response: ServerResponse): Promise<void> {
    const given = call.sends && objectIn(body, request.headers['content-type']);
    const sent = given ? Buffer.from(stringifyJson(await this.#prepare(given, call))) : body;
    const needsOwner = !given && (await this.#isOwnedAfterwards(call));
    const accept = request.headers.accept?.includes('protobuf') === false ? request.headers.accept : 'application/json';
    const answer = await this.#send(request, { accept, 'accept-encoding': 'identity' }, sent);
    const content = await buffer(answer);
    const { statusCode = 502, headers } = answer;
    const object = statusCode < 300 && !call.isDryRun ? objectIn(content, headers['content-type']) : undefined;
    if (object) this.#deliver(object, call);
    if (object && needsOwner) await this.#adopt(object, call);
    response.writeHead(statusCode, headers).end(content);
  }

  async #prepare(object: KubeObject, { sends = 'create', target }: Call): Promise<KubeObject> {
    let prepared = object;
    for (const observer of this.#run.observers) {
      prepared = (await observer.prepare?.(prepared, sends, target)) ?? prepared;
    }
    return prepared;
  }

  #deliver(object: KubeObject, call: Call): void {
    for (const observer of this.#run.observers) {
      if (call.verb === 'delete') observer.onDelete?.(object, call);
      if (object.kind === call.target.resource.kind || object.kind === 'Scale') observer.onObject?.(object, call);
    }
  }

  /** Replacing an object drops its owner, so this is asked before. Helm does that to each Secret that records a release. */
  async #isOwnedAfterwards(call: Call): Promise<boolean> {
    if (call.sends !== 'replace') return call.sends === 'create';
    const { resource, name = '' } = call.target;
    const bare = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name } };
    return (await this.#prepare(bare, call)) !== bare;
  }

  /** Helm and some of kubectl's commands send protobuf. What they write gets its owner in a second request. */
  async #adopt(created: KubeObject, call: Call): Promise<void> {
    const owned = await this.#prepare(created, { ...call, sends: 'create' });
    if (owned === created) return;
    const { name = '', uid, annotations, ownerReferences } = owned.metadata;
    await this.#client
      .with({ observers: this.#run.observers })
      .patch({ ...call.target, name }, 'merge', { metadata: { uid, annotations, ownerReferences } })
      .catch((error: unknown) => this.#log.write('warn', `${created.kind} ${name} got no owner`, errorFields(error)));
  }

  #send(request: IncomingMessage, overrides: OutgoingHttpHeaders, body?: Buffer): Promise<IncomingMessage> {
    const { host, authorization, 'transfer-encoding': _, ...own } = request.headersDistinct;
    const server = new URL(this.#client.server);
    const path = server.pathname.replace(/\/$/, '') + request.url;
    const target = { ...urlToHttpOptions(server), method: request.method, path };
    const sending = { body, signal: this.#run.signal, allowsUpgrade: body === undefined };
    return this.#client.connect(this.#run.owner, async ({ options, refusal }) => {
      const headers = { ...own, ...overrides, ...(body && { 'content-length': body.length }), ...options.headers };
      // The server names a field's manager after the user agent.
      if (request.headers['user-agent']) headers['user-agent'] = request.headers['user-agent'];
      const answer = await sendRequest({ ...target, ...options, headers }, sending);
      // The client then renews the operator's credentials, and tries again.
      if (answer.statusCode === 401) throw refusal(401, await text(answer));
      return answer;
    });
  }
}
