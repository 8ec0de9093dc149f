// A sandbox, an account for the programs under test, and the harness's own way in, which is not counted.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { play } from '../../dist/index.js';
import { startSandbox } from '../../dist/sandbox.js';
import { startRelay } from './relay.mjs';

const DISPATCHED = /^apiserver_flowcontrol_dispatched_requests_total\{flow_schema="bench".*\} (.*)$/m;

export async function startCluster() {
  const cluster = new Cluster(await startSandbox({ onProgress: console.error }));
  try {
    await cluster.addAccount();
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

class Cluster {
  scratch = mkdtempSync(join(tmpdir(), 'runbook-bench-'));
  kubeconfig = join(this.scratch, 'kubeconfig');
  isFar = false;
  #sandbox;
  #authority;
  #token;
  #accountToken;
  #namespaces = 0;

  constructor(sandbox) {
    const { clusters, users } = JSON.parse(readFileSync(sandbox.kubeconfig, 'utf8'));
    this.#sandbox = sandbox;
    this.#authority = Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64');
    this.#token = users[0].user.token;
  }

  async addAccount() {
    await this.setUp(join(import.meta.dirname, 'account.yml'));
    const grant = { spec: { expirationSeconds: 86_400 } };
    const { status } = await this.call('POST', '/api/v1/namespaces/default/serviceaccounts/bench/token', grant);
    this.#accountToken = status.token;
    this.#writeKubeconfig(this.#sandbox.server);
  }

  /** While `run` lasts, the programs under test reach the server through a relay. The harness stays near. */
  async atDistance(roundTrip, run) {
    const relay = await startRelay(this.#sandbox.server, roundTrip);
    this.#writeKubeconfig(relay.server);
    this.isFar = true;
    try {
      return await run();
    } finally {
      this.isFar = false;
      this.#writeKubeconfig(this.#sandbox.server);
      await relay.stop();
    }
  }

  /** Plays a playbook that is not measured. */
  async setUp(playbook, extraVars) {
    const { errors, registered } = await play(playbook, { env: {}, kubeconfig: this.#sandbox.kubeconfig, extraVars });
    if (errors.length > 0) throw new Error(`${playbook}: ${errors[0].message}`);
    return registered.localhost;
  }

  freshNamespace() {
    this.#namespaces += 1;
    return `bench-${this.#namespaces}`;
  }

  async call(method, path, body) {
    return JSON.parse(await this.#send(method, path, body));
  }

  async list(groupVersion, namespace, plural, query = '') {
    return (await this.call('GET', `/${groupVersion}/namespaces/${namespace}/${plural}${query}`)).items;
  }

  /** How many requests the account has made so far. */
  async requests() {
    return Number(DISPATCHED.exec(await this.#send('GET', '/metrics'))?.[1] ?? 0);
  }

  async stop() {
    await this.#sandbox.stop();
    rmSync(this.scratch, { recursive: true, force: true });
  }

  #writeKubeconfig(server) {
    const authority = join(this.scratch, 'ca.crt');
    writeFileSync(authority, this.#authority);
    writeFileSync(
      this.kubeconfig,
      `apiVersion: v1
kind: Config
current-context: bench
clusters: [{name: bench, cluster: {server: "${server}", certificate-authority: "${authority}"}}]
users: [{name: bench, user: {token: "${this.#accountToken}"}}]
contexts: [{name: bench, context: {cluster: bench, user: bench}}]
`,
      { mode: 0o600 },
    );
  }

  async #send(method, path, body) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': type };
    const response = await new Promise((resolve, reject) => {
      request(this.#sandbox.server + path, { method, headers, ca: this.#authority }, resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return answer;
  }
}
