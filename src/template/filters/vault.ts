import { RunbookError } from '../../data/errors.ts';
import { openEnvelope, parseEnvelope, sealEnvelope } from '../../system/cipher.ts';
import { asText, param } from '../python/arguments.ts';
import { define, type FilterTable } from './define.ts';

const PARAMETERS = { secret: param.text(), salt: param.text(''), vault_id: param.text('filter_default') };

export const VAULT_FILTERS: FilterTable = {
  vault: define(asText, PARAMETERS, (plaintext, { secret, salt, vault_id }, { templar }) => {
    templar.host.addSecret(secret);
    return sealEnvelope(plaintext, { id: vault_id, password: secret }, salt);
  }),
  unvault: define(
    asText,
    { secret: PARAMETERS.secret, vault_id: PARAMETERS.vault_id },
    (text, { secret }, { templar }) => {
      const plaintext = openEnvelope(parseEnvelope(text), secret)?.toString();
      if (plaintext === undefined) throw new RunbookError('vault', 'the password does not open this vault');
      for (const hidden of [secret, plaintext]) templar.host.addSecret(hidden);
      return plaintext;
    },
  ),
};
