import {
  type GrantSource,
  grantSource,
  type Identity,
  isRenewable,
  loadIdentity,
  type Surroundings,
} from '../auth/identity.ts';
import type { Settings } from '../config/settings.ts';
import { createRoute, type Route } from './route.ts';

export interface Session {
  readonly identity: Identity;
  readonly route: Route;
  /** When to get new credentials, in milliseconds since the epoch. */
  readonly renewAt: number;
}

/** A credential must still be good when its request arrives. */
const EXPIRY_MARGIN_MS = 10_000;

/** Keeps one connection's credentials fresh. Callers that overlap share one renewal. */
export class Sessions {
  readonly #settings: Settings;
  readonly #surroundings: Surroundings;
  readonly #where: string;
  #source: GrantSource | undefined;
  #latest: Session | undefined;
  #refused: Session | undefined;
  #renewal: Promise<Session> | undefined;

  constructor(settings: Settings, surroundings: Surroundings, where: string) {
    this.#settings = settings;
    this.#surroundings = surroundings;
    this.#where = where;
  }

  get current(): Session | undefined {
    const session = this.#latest;
    return session && session !== this.#refused && Date.now() < session.renewAt ? session : undefined;
  }

  renew(): Promise<Session> {
    this.#renewal ??= this.#load().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /** Notes a 401. False if no other credentials can be had. */
  refuse(session: Session): boolean {
    if (!isRenewable(this.#settings.user)) return false;
    if (session === this.#latest) this.#refused = session;
    return true;
  }

  close(): void {
    this.#latest?.route.agent.destroy();
    this.#latest?.route.streamAgent.destroy();
  }

  async #load(): Promise<Session> {
    this.#source ??= await grantSource(this.#settings, this.#surroundings);
    const identity = await loadIdentity(this.#settings, this.#source, this.#where);
    const previous = this.#latest;
    // A socket keeps the certificate that it was opened with. Those of an old route close once idle.
    const keepsRoute = previous && String(previous.identity.tls.cert) === String(identity.tls.cert);
    const route = keepsRoute ? previous.route : await createRoute(this.#settings, identity.tls, this.#where);
    const now = Date.now();
    const lifetime = identity.expiresAt - now;
    this.#latest = { identity, route, renewAt: now + Math.max(lifetime - EXPIRY_MARGIN_MS, lifetime / 2) };
    return this.#latest;
  }
}
