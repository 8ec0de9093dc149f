import { RunbookError } from '../../../data/errors.ts';
import { mapInOrder } from '../../../data/maybe.ts';
import { param } from '../../../template/python/arguments.ts';
import { bytesToText } from '../../../template/python/bytes.ts';
import { defineLookup, option, splitLines, textsOf } from '../../lookup.ts';
import { readWhole } from '../files/content.ts';
import { withResponse } from '../http/fetch.ts';

export const url = defineLookup(
  ['ansible.builtin.url'],
  {
    split_lines: option.flag(true),
    username: option.text,
    password: option.text,
    headers: param.optional(param.dict()),
    http_agent: param.text('ansible-httpget'),
    timeout: param.number(10),
    force: option.flag(false),
    force_basic_auth: option.flag(false),
    use_gssapi: option.flag(false),
    use_netrc: option.flag(true),
    use_proxy: option.flag(true),
    validate_certs: option.flag(true),
    ca_path: option.text,
    ciphers: option.texts,
    unix_socket: option.text,
    follow_redirects: param.choice('urllib2', 'all', 'safe', 'none', 'yes', 'no'),
    unredirected_headers: option.texts,
  },
  async (terms, options, context) => {
    if (options.use_gssapi) throw new RunbookError('unsupported', 'runbook does not have the option `use_gssapi`');
    const settings = { ...options, url_username: options.username, url_password: options.password, decompress: true };
    const texts = await mapInOrder(textsOf(terms), (address) =>
      withResponse({ url: address }, settings, context, async ({ ok, msg, body }) => {
        if (!ok) throw new RunbookError('connection', `Failed lookup url for ${address} : ${msg}`);
        return bytesToText(await readWhole(body, address));
      }),
    );
    return options.split_lines ? texts.flatMap(splitLines) : texts;
  },
);
