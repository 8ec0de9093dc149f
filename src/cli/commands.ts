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

/**
 * V8 would let garbage grow to several times the live heap, and a pod has a memory limit. This waits until start-up is
 * over, because a changed flag makes Node compile its own modules anew.
 */
function keepHeapSmall(): void {
  const setFlag = () => process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=30');
  setTimeout(setFlag, 250).unref();
}

/** Gives the exit status. */
export async function runCommand(name: string, argv: string[]): Promise<number> {
  keepHeapSmall();
  try {
    const command = COMMANDS.get(name);
    if (command) return await (await command()).run(argv);
    throw (await import('./failure.ts')).unknownCommand(name, COMMANDS.keys());
  } catch (error) {
    return (await import('./failure.ts')).reportFailure(error);
  }
}
