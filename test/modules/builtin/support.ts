import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { runTasks } from '../../support/play.ts';

/** Runs every task, whether or not it fails. `results` has what each would register, and `shown` all that is printed. */
export async function runEach(tasks: object[], options = {}) {
  const all = tasks.map((task, index) => ({ ...task, register: `task_${index}`, ignore_errors: true }));
  const run = await runTasks(all.map((task) => `- ${JSON.stringify(task)}`).join('\n'), options);
  if (run.status !== 'ok') throw new Error(JSON.stringify(run.errors));
  return {
    directory: run.directory,
    results: tasks.map((_, index) => run.variables[`task_${index}`]),
    shown: JSON.stringify(run.events),
    read: (name: string) => readFileSync(join(run.directory, name), 'utf8'),
    stat: (name: string) => statSync(join(run.directory, name)),
  };
}

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

/** Listens on loopback until the test file ends, and gives `host:port`. */
export async function serve(handlerOrServer): Promise<string> {
  const server = typeof handlerOrServer === 'function' ? createServer(handlerOrServer) : handlerOrServer;
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}
