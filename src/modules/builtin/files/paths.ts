// Forwards to the new home of these names, until its importers are repointed.
export { beneath, realPath, statOf } from '../../../system/files.ts';
export { locate, requireFile } from '../../local.ts';
