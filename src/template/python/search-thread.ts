// The entry point of a thread that runs one search.
import { parentPort, workerData } from 'node:worker_threads';
import { spansOf } from './spans.ts';

parentPort?.postMessage(spansOf(workerData));
