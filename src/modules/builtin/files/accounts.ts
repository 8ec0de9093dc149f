import { readFileSync } from 'node:fs';
import { statOf } from '../../../system/files.ts';

/** The names and numbers in one of the system's lists, read when first asked for. */
class Accounts {
  readonly #file: string;
  #entries: readonly { readonly name: string; readonly id: number }[] | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  nameOf(id: number): string | undefined {
    return this.#all.find((entry) => entry.id === id)?.name;
  }

  idOf(nameOrNumber: string): number | undefined {
    if (/^\d+$/.test(nameOrNumber)) return Number(nameOrNumber);
    return this.#all.find((entry) => entry.name === nameOrNumber)?.id;
  }

  get #all() {
    this.#entries ??= Array.from(
      (statOf(this.#file) ? readFileSync(this.#file, 'utf8') : '').matchAll(/^([^#:\n]+):[^:\n]*:(\d+):/gm),
      ([, name = '', id]) => ({ name, id: Number(id) }),
    );
    return this.#entries;
  }
}

export const systemAccounts = () => ({ users: new Accounts('/etc/passwd'), groups: new Accounts('/etc/group') });

export type SystemAccounts = ReturnType<typeof systemAccounts>;
