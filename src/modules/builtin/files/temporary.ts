// Forwards to the new home of these names, until its importers are repointed.
export { randomName, siblingOf, temporaryRoot, withTemporaryFolder } from '../../../system/files.ts';
