import { DateTime } from '../../../data/datetime.ts';
import { floatText } from '../../../data/value.ts';
import { defineModule, type ModuleContext } from '../../../engine/module.ts';
import { sleep } from '../../../system/cancellation.ts';
import { type Args, schema } from '../../generated/pause.ts';

export const pause = defineModule({
  names: ['ansible.builtin.pause'],
  schema,
  supportsCheckMode: true,
  runsOnce: true,
  runsOnController: true,
  async run(args, context) {
    const seconds = args.minutes === undefined ? args.seconds : args.minutes * 60;
    const start = DateTime.now();
    const answer = seconds === undefined ? await ask(args, context) : await wait(Math.max(1, seconds), args, context);
    const [unit, length] = args.seconds === undefined ? ['minutes', 60] : ['seconds', 1];
    const stop = DateTime.now();
    const elapsed = stop.timestamp() - start.timestamp();
    return {
      changed: false,
      rc: 0,
      stderr: '',
      stdout: `Paused for ${floatText(Math.round((elapsed / length) * 100) / 100)} ${unit}`,
      start: start.toString(),
      stop: stop.toString(),
      delta: Math.floor(elapsed),
      echo: args.echo,
      user_input: answer ?? '',
    };
  },
});

async function ask({ prompt, echo }: Args, context: ModuleContext): Promise<string | undefined> {
  const answer = await context.prompt(prompt || 'Press enter to continue, Ctrl+C to interrupt', { echo });
  if (answer === undefined) context.warn('Not waiting for response to prompt as stdin is not interactive');
  else if (!echo) context.addSecret(answer);
  return answer;
}

async function wait(seconds: number, { prompt }: Args, context: ModuleContext): Promise<undefined> {
  context.progress(`Pausing for ${seconds} seconds${prompt ? `: ${prompt}` : ''}`);
  const end = Date.now() + seconds * 1000 + 1;
  while (Date.now() < end) await sleep(end - Date.now(), context.signal);
}
