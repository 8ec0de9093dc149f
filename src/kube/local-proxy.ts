// A loopback server that makes a program's requests for it, so that they are retried and no write happens twice.
import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { finished } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { messageOf, messageWithHint, RunbookError } from '../data/errors.ts';
import { parseJson, stringifyJson } from '../data/json.ts';
import { isJsonObject, type Json } from '../data/plain.ts';
import { selfSignedCertificate } from '../system/certificate.ts';
import { listen } from '../system/listen.ts';
import { ApiError, isApiError } from './api-error.ts';
import { type Call, callOf } from './calls.ts';
import { Channel, type Connection } from './channel.ts';
import { kubeconfigText } from './config/kubeconfig.ts';
import type { ApiRequest, Reply } from './transport.ts';
import type { Access, ClientScope, KubeClient, KubeObject, LocalProxy, PatchType, WriteOptions } from './types.ts';
import { CONTENT_TYPES, create, jsonPatch, remove, update, writeProtobuf } from './writes.ts';

const PROTOBUF = 'application/vnd.kubernetes.protobuf';
/** A quiet watch may have died unnoticed. It is ended after this long, and the program starts another. */
const QUIET_WATCH_MS = 9000;

/** The server's own reply, or the object that a write left. */
type Answer = Reply | KubeObject;

const isAboutServer = (error: unknown): error is RunbookError =>
  isApiError(error) ? error.statusCode === 401 || error.statusCode >= 500 : error instanceof RunbookError;

/** It outlasts the client's signal, because a helm that is told to stop still has to record that its release failed. */
export async function openLocalProxy(client: KubeClient, connection: Connection): Promise<LocalProxy> {
  // Kubernetes' clients send a token only over TLS.
  const { key, cert } = selfSignedCertificate();
  const token = randomBytes(32).toString('hex');
  let failure: RunbookError | undefined;
  const note = (error: unknown) => {
    if (isAboutServer(error)) failure = error;
  };
  const server = createServer({ key, cert }, async (request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return refuse(response, new ApiError(401, 'Unauthorized'));
    const hungUp = new AbortController();
    response.on('close', () => hungUp.abort());
    try {
      const channel = new ProgramChannel(connection, { ...client.scope, signal: hungUp.signal }, request);
      const answer = await forward(request, channel);
      if (isReply(answer) && answer.code > 400) note(connection.transport.refusal(answer));
      if (isReply(answer)) passOn(response, answer);
      else sendJson(response, request.method === 'POST' ? 201 : 200, answer);
    } catch (error) {
      note(error);
      refuse(response, error);
    }
  });
  // Closing an idle connection could cross a write, which the program would not repeat.
  server.keepAliveTimeout = 0;
  const listener = await listen(server, { host: '127.0.0.1', port: 0 });
  const access = { server: `https://127.0.0.1:${listener.port}`, certificate: cert, token };
  return { kubeconfig: kubeconfigText('runbook', access), lastFailure: () => failure, close: listener.close };
}

/** Every request that is made for the program says who it is. The server names a field's manager after the user agent. */
class ProgramChannel extends Channel {
  readonly identity: Record<string, string | string[]>;

  constructor(connection: Connection, scope: ClientScope, { headersDistinct }: IncomingMessage) {
    super(connection, scope);
    const own = Object.entries(headersDistinct).filter(([name]) => /^(user-agent$|impersonate-)/.test(name));
    this.identity = Object.fromEntries(own.map(([name, values = []]) => [name, values]));
  }

  override send(target: Access['target'], request: Omit<ApiRequest, 'path'>): Promise<Reply> {
    return super.send(target, { ...request, headers: { ...this.identity, ...request.headers } });
  }
}

async function forward(incoming: IncomingMessage, channel: ProgramChannel): Promise<Answer> {
  const { url = '', headers: given } = incoming;
  const method = incoming.method as ApiRequest['method'];
  const [path = '', search] = url.split('?');
  const query = Object.fromEntries(new URLSearchParams(search));
  const type = given['content-type'];
  // Only in JSON can half an answer be told from a whole one. Kubernetes' clients take it in place of protobuf.
  const accepted = (given.accept ?? '*/*').split(',').filter((each) => !each.trim().startsWith(PROTOBUF));
  const accept = accepted.join(',') || 'application/json';
  const headers = { ...channel.identity, accept, ...(type && { 'content-type': type }) };
  const anyContent = !accept.startsWith('application/json') || path.endsWith('/log');
  const bytes = await buffer(incoming);
  if (method === 'GET') {
    const stream = query.watch === 'true' || query.watch === '1';
    return channel.transport.send({ method, path: url, headers, stream, anyContent }, channel.scope);
  }
  const request = { method, query, headers, bytes: bytes.length > 0 ? bytes : undefined, anyContent };
  const call = await callOf(incoming, { findResource: (apiVersion, kind) => channel.discovery.find(apiVersion, kind) });
  if (call && type === PROTOBUF) return writeProtobuf(channel, call.target, request);
  const body = call && jsonIn(bytes);
  const written = call && body !== undefined && (await write(channel, call, type, body, optionsOf(query)));
  // Any other write is sent again only if it is known not to have arrived.
  return written || channel.transport.send({ ...request, path }, channel.scope);
}

/** Undefined if it is not JSON. */
function jsonIn(bytes: Buffer): Json | undefined {
  try {
    return bytes.length === 0 ? {} : parseJson(bytes.toString());
  } catch {
    return undefined;
  }
}

const optionsOf = (query: Readonly<Record<string, string>>): WriteOptions => ({
  dryRun: query.dryRun !== undefined,
  fieldManager: query.fieldManager,
  fieldValidation: query.fieldValidation as WriteOptions['fieldValidation'],
  force: query.force === 'true',
});

/** Undefined for a write that has no safe form. */
async function write(channel: Channel, call: Call, contentType: string | undefined, body: Json, options: WriteOptions) {
  const { name } = call.target;
  if (name === undefined) {
    return isJsonObject(body) && body.metadata ? create(channel, call.target, body as KubeObject, options) : undefined;
  }
  const target = { ...call.target, name };
  if (call.verb === 'update') return update(channel, target, 'replace', body, options);
  if (call.verb === 'delete') {
    const deleteOptions = isJsonObject(body) ? body : {};
    const dryRun = options.dryRun || Array.isArray(deleteOptions.dryRun);
    const removed = await remove(channel, target, { dryRun, body: deleteOptions });
    if (removed) return removed;
    throw new ApiError(404, `${target.resource.plural} "${name}" not found`, { reason: 'NotFound' });
  }
  const types: PatchType[] = ['json', 'merge', 'strategic-merge', 'apply'];
  const type = types.find((each) => CONTENT_TYPES[each] === contentType);
  if (type === 'json') return jsonPatch(channel, target, body, options);
  return type && update(channel, target, type, body, options);
}

const isReply = (answer: Answer): answer is Reply => Buffer.isBuffer(answer.bytes);

function passOn(response: ServerResponse, { response: upstream, code, bytes }: Reply): void {
  response.writeHead(code, { 'content-type': upstream.headers['content-type'] ?? 'application/json' });
  if (upstream.readableEnded) response.end(bytes);
  else {
    response.flushHeaders();
    upstream.setTimeout(QUIET_WATCH_MS, () => upstream.destroy()).pipe(response);
    // To the program, a watch that breaks is one that has ended.
    finished(upstream, () => response.end());
  }
}

function refuse(response: ServerResponse, error: unknown): void {
  const code = isApiError(error) ? error.statusCode : 502;
  const message = error instanceof RunbookError ? messageWithHint(error) : messageOf(error);
  const own = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message };
  sendJson(response, code, { ...own, ...(isApiError(error) && error.status) });
}

function sendJson(response: ServerResponse, code: number, body: Json): void {
  response.writeHead(code, { 'content-type': 'application/json' }).end(stringifyJson(body));
}
