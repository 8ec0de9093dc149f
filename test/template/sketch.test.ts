import fc from 'fast-check';
import { HOLE, Sketch } from '../../src/template/sketch.ts';
import { setUp } from './host.ts';

const vars = '{n: 3, names: [a, b], lines: "x\\ny"}';

async function sketchOf(text) {
  const sketch = new Sketch();
  const { templar } = setUp({ vars, outputFor: ({ form }) => (form === 'file' ? sketch : undefined) });
  await templar.renderFileText({ name: 't.j2', text }, { searchPath: [] });
  return sketch;
}

const part = fc.constantFrom(
  ...['\n', '\r\n', '  ', 'T', 'T: ', '{# note #}', '{{ n }}', '{{- lines -}}', '{{ nope }}', '{% set m = nope %}'],
  '{% if n %}\r\nT{% else %}never{% endif %}',
  '{% for name in names -%}\n T{{ name }}\n{% endfor %}',
  '{% raw %}T{% endraw %}',
  '{% filter lower %}A{% endfilter %}',
);

test('a sketch has the text of the real rendering, and each letter of the template has its true place', () =>
  fc.assert(
    fc.asyncProperty(fc.array(part, { maxLength: 12 }), async (parts) => {
      const text = `T{{ n }}${parts.join('')}`;
      const sketch = await sketchOf(text);
      const { templar } = setUp({ vars, data: { nope: HOLE } });
      const real = await templar.renderFileText({ name: 't.j2', text }, { searchPath: [] });
      expect(sketch.written.trimEnd()).toBe(real.trimEnd());
      for (const { index } of sketch.written.matchAll(/T/g)) expect(text[sketch.originOf(index).offset]).toBe('T');
    }),
    { seed: 14, numRuns: 300 },
  ));

test('a statement that cannot be evaluated fails the whole', async () => {
  await expect(sketchOf('{% if nope %}a{% endif %}')).rejects.toThrow("'nope' is undefined");
});
