// Forwards to the new home of these names, until its importers are repointed.
export { defineLookup, option, splitLines, textsOf } from '../../lookup.ts';
