// What a resource's status says of a run that failed: the task, the object and the cause, in brief.
import type { Problem } from '../../data/errors.ts';
import { stringifyJson } from '../../data/json.ts';
import type { Json } from '../../data/plain.ts';
import { str } from '../../data/python.ts';
import { isDict, isList } from '../../data/value.ts';
import type { ItemEvent, ResultEvent } from '../../engine/events.ts';

const LONGEST_CAUSE = 600;
const LONGEST_LABEL = 80;
const MOST_ITEMS = 3;
/** What Kubernetes allows a condition's message. */
const LONGEST_MESSAGE = 32_768;
/** What `fail` and `assert` say when their author has not. */
const STOCK_MESSAGES = ['Failed as requested from task', 'Assertion failed'];

/** It keeps both ends, since a message that quotes a large value gives its reason before that or after it. */
export function shortened(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = Math.floor((length - 1) / 2);
  return `${text.slice(0, half)}…${text.slice(-half)}`.replace(/\p{Surrogate}/gu, '');
}

export class FailureMessage {
  /** The resource's spec. Its readers know what is in it already. */
  spec: Json | undefined;
  readonly #lines: string[] = [];
  /** The failed items of each host's loop, until its result says whether they count. */
  readonly #items = new Map<string, { readonly lines: string[]; count: number }>();

  get text(): string {
    return shortened(this.#lines.join('\n'), LONGEST_MESSAGE) || 'unknown playbook failure';
  }

  addFinding({ origin, message }: Problem): void {
    this.#lines.push([origin, shortened(message, LONGEST_CAUSE)].filter(Boolean).join(': '));
  }

  addFailure(event: ItemEvent | ResultEvent): void {
    const { task, host } = event;
    const items = this.#items.get(host) ?? { lines: [], count: 0 };
    if (event.type === 'item') {
      this.#items.set(host, items);
      items.count += 1;
      if (items.count <= MOST_ITEMS) items.lines.push(`${task.name} (${itemOf(event, this.spec)}): ${causeOf(event)}`);
      return;
    }
    this.#items.delete(host);
    if (event.ignored || event.rescued) return;
    if (items.count === 0) this.#lines.push(authorsMessage(event) ?? `${task.name}: ${causeOf(event)}`);
    this.#lines.push(...items.lines);
    if (items.count > MOST_ITEMS) this.#lines.push(`${task.name}: ${items.count - MOST_ITEMS} more item(s) failed`);
  }
}

/** What a role says with `fail` or `assert` is written for the resource's owner, who gets it as it is. */
function authorsMessage({ task, result }: ResultEvent): string | undefined {
  const message = result.get('msg');
  const isWorded = /^(ansible\.(builtin|legacy)\.)?(fail|assert)$/.test(task.action) && typeof message === 'string';
  return isWorded && message && !STOCK_MESSAGES.includes(message) ? message : undefined;
}

/** Anybody who may read the resource reads this, so an item is given by its number, unless the spec or the task's file has its text. */
function itemOf({ label, index, total, task }: ItemEvent, spec: Json = null): string {
  const isPublic = (text: string) => stringifyJson(spec).includes(text) || task.origin.source.text.includes(text);
  const isName = label !== null && !isDict(label) && !isList(label) && isPublic(str(label));
  return isName ? `item ${shortened(str(label), LONGEST_LABEL)}` : `item ${index + 1} of ${total}`;
}

function causeOf({ problem, summary = '', result }: ItemEvent | ResultEvent): string {
  const message = problem?.message ?? '';
  const [subject = ''] = summary.split(': ');
  const complaint =
    str(result.get('stderr') ?? '')
      .trim()
      .split('\n')
      .at(-1) ?? '';
  const details = [str(result.get('assertion') ?? ''), complaint].filter((detail) => !message.includes(detail));
  const whole = [message, ...details].join(': ').replace(/\s+/g, ' ');
  const cause = shortened(whole.replace(/(:\/\/[^ /:@]*:)[^ /@]+@/g, '$1********@'), LONGEST_CAUSE);
  return message.includes(subject) ? cause : `${subject}: ${cause}`;
}
