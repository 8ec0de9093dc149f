import { RunbookError } from '../../data/errors.ts';
import { parseJson, stringifyJson } from '../../data/json.ts';
import type { Json } from '../../data/plain.ts';

export const encodeBody = (body: Json): Buffer => Buffer.from(stringifyJson(body));

export function decodeBody(text: string, where: string): Json {
  try {
    return parseJson(text);
  } catch (cause) {
    throw new RunbookError('connection', `${where} did not answer in JSON`, {
      hint: 'check that this is the address of an API server, and not of a console or a sign-in page',
      cause,
    });
  }
}
