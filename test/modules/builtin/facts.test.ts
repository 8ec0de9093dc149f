import { runEach } from './support.ts';

test("the filter of `setup` has the wildcards of Python's fnmatch, and an empty one keeps every fact", async () => {
  const filters = [[], [''], ['system'], ['ansible_user_[!dgsu]*'], ['ansible_{system,kernel}'], ['!x']];
  const { results } = await runEach(filters.map((filter) => ({ setup: { filter } })));
  const [all, ...filtered] = results.map(({ ansible_facts }) => Object.keys(ansible_facts));
  expect(filtered).toEqual([all, ['ansible_system'], ['ansible_user_id'], [], []]);
});
