// Which writes one host's `k8s_undo` rolls back, where several hosts have run the block.

import type { JournalEntry } from '../../engine/play/journal.ts';
import { JournaledUse, JournaledWrite } from './journal.ts';
import { ObjectsInUse } from './ledger.ts';

/** Undefined unless the entry is a write that still stands. */
const uidOf = ({ record }: JournalEntry): string | undefined =>
  record instanceof JournaledWrite && record.state !== 'void'
    ? (record.before ?? record.after)?.metadata.uid
    : undefined;

/** Within one task, hosts write at the same moment, so the journal's order may not be the server's. */
const momentOf = (entry: JournalEntry): string | undefined => uidOf(entry) && `${entry.task.id} ${uidOf(entry)}`;

export class SharedJournal {
  /** This host's, and what other failed hosts wrote on top of them, which has to come off first. */
  readonly toTakeBack: readonly JournalEntry[];
  readonly #inUse = new ObjectsInUse();
  /** For each write, how survivors have used its object since. */
  readonly #laterUses = new Map<JournaledWrite, JournaledUse[]>();

  constructor(entries: readonly JournalEntry[]) {
    const toTakeBack: JournalEntry[] = [];
    const writesByUid = new Map<string | undefined, JournaledWrite[]>();
    const ownMoments = new Set(entries.filter(({ by }) => by === 'this-host').map(momentOf));
    for (const entry of entries) {
      const { record, by } = entry;
      if (record instanceof JournaledUse) {
        if (by !== 'survivor' && by !== 'shared') continue;
        this.#inUse.add(record.server, record.api, record.object);
        for (const write of writesByUid.get(record.object.metadata.uid) ?? []) this.#laterUses.get(write)?.push(record);
        continue;
      }
      const uid = uidOf(entry);
      const isOnTop = writesByUid.has(uid) || ownMoments.has(momentOf(entry));
      if (by === 'survivor' || (by === 'failed-host' && !(uid && isOnTop))) continue;
      toTakeBack.push(entry);
      if (!uid || !(record instanceof JournaledWrite)) continue;
      writesByUid.set(uid, [...(writesByUid.get(uid) ?? []), record]);
      this.#laterUses.set(record, []);
    }
    this.toTakeBack = toTakeBack;
  }

  /** Whether taking the write back would undo the work of a host that got through the block. */
  isNeeded({ record, by }: JournalEntry): boolean {
    if (by === 'shared') return true;
    if (!(record instanceof JournaledWrite)) return false;
    const { client, api, before, after } = record;
    if (!after) return false;
    if (!before) return this.#inUse.has(client.server, api, after);
    return this.#laterUses.get(record)?.some((use) => !use.canDoWithout(before, after)) ?? false;
  }
}
