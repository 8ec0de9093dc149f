// Secrets that can be recognised in any output, whatever was done to their awkward middles.
import { sealEnvelope } from '../../src/system/cipher.ts';

export const VAULT_PASSWORD = 'PLANTEDvaultpassword';
export const sealed = (text: string) => sealEnvelope(text, { password: VAULT_PASSWORD });

export const planted = (route: string) => `PLANTED${route} "a"\\b&'é'/+<c> PLANTED`;
/** For where only a word will do, as in a header. */
export const plantedWord = (route: string) => `PLANTED${route}`;

/** `PLANTED` as it stands, and in base64 at each of the three offsets. */
const TRACE = /.{0,60}(?:PLANTED|UExBTlRF|BMQU5URU|QTEFOVEVE).{0,30}/g;

export const leaksIn = (output: string) => [...new Set(output.match(TRACE))];
