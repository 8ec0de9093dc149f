import { str } from '../../data/python.ts';
import { given } from '../../playbook/shapes.ts';
import { type Binding, Trusted } from '../../template/contracts.ts';
import { flagOf, textOf } from '../variables/keywords.ts';
import { templarAt } from '../variables/place.ts';
import type { PlayState } from './state.ts';

/** Asks for each of `vars_prompt` that is not an extra variable. With no terminal, the default is the answer. */
export async function askPrompts(play: PlayState): Promise<Map<string, Binding>> {
  const { run } = play;
  const templar = templarAt(play.place());
  const answers = new Map<string, Binding>();
  for (const prompt of play.definition.prompts) {
    const name = (await textOf(given(prompt, 'name'), templar)) ?? '';
    if (run.options.extraVars?.get(name) !== undefined) continue;
    const defaultNode = given(prompt, 'default');
    const byDefault = defaultNode ? await templar.render(defaultNode) : null;
    const isPrivate = (await flagOf(given(prompt, 'private'), templar)) ?? true;
    const confirms = await flagOf(given(prompt, 'confirm'), templar);
    const question = `${(await textOf(given(prompt, 'prompt'), templar)) ?? name}${defaultNode ? ` [${str(byDefault)}]` : ''}: `;
    const ask = async (text: string) => run.options.prompt?.(text, !isPrivate, run.signal);

    let answer = await ask(question);
    while (confirms && answer !== (await ask(`confirm ${question}`))) answer = await ask(`They differ. ${question}`);
    if (answer === undefined) {
      run.warn({ code: 'usage', message: `there is no terminal to ask for \`${name}\``, origin: prompt.origin });
    } else if (isPrivate) run.secrets.add(answer);
    answers.set(name, answer || (defaultNode || answer === undefined ? new Trusted(byDefault) : answer));
  }
  return answers;
}
