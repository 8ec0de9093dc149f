// Picks the command. Each is loaded only when it is asked for.
interface Command {
  run(argv: string[]): Promise<number>;
}

const COMMANDS = new Map<string, () => Promise<Command>>([
  ['play', () => import('./play.ts')],
  ['check', () => import('./check.ts')],
  ['generate', () => import('./generate.ts')],
  ['operator', () => import('./operator.ts')],
  ['galaxy', () => import('./operator-galaxy.ts')],
  ['sandbox', () => import('./sandbox.ts')],
]);

/** Gives the exit status. */
export async function runCommand(name: string, argv: string[]): Promise<number> {
  try {
    const command = COMMANDS.get(name);
    if (command) return await (await command()).run(argv);
    throw (await import('./failure.ts')).unknownCommand(name, COMMANDS.keys());
  } catch (error) {
    return (await import('./failure.ts')).reportFailure(error);
  }
}
