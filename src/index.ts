// The library. What is exported here keeps working in every later release.
export { type PlayOptions, type PlayResult, play } from './library/play.ts';
