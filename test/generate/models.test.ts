import { modelsSource } from '../../src/generate/models.ts';
import { Schema } from '../../src/resources/openapi.ts';

const text = { type: 'string', description: 'Words of upstream.' };
const objectOf = (...names) => ({ type: 'object', properties: Object.fromEntries(names.map((name) => [name, text])) });
const toleration = objectOf('key', 'operator', 'value', 'effect', 'period');
const address = objectOf('street', 'number', 'city', 'region', 'country');
const spec = {
  type: 'object',
  required: ['name', 'size'],
  properties: {
    name: text,
    size: { type: 'integer', nullable: true },
    home: address,
    others: { type: 'array', items: address },
    toleration,
  },
};

test('a model has each shape once, the types of Kubernetes by name, and none of the text', () => {
  const stock = new Map([['V1Toleration', new Schema({ $ref: 'Toleration' }, { Toleration: toleration })]]);
  const schema = new Schema({ type: 'object', description: 'Words of upstream.', properties: { spec } });
  const kind = { name: 'Widget', kind: 'Widget', apiVersion: 'example.com/v1', namespaced: true, schema };
  const source = modelsSource([kind], stock, 'a test');
  expect(source).toContain(
    'type WidgetSpec = { home?: WidgetHome; name: string; others?: WidgetHome[]; size?: number | null; toleration?: Wire<k8s.V1Toleration> };',
  );
  expect(source.match(/street/g)).toHaveLength(1);
  expect(source).not.toContain('upstream');
  expect(JSON.parse(/parameters: '(.*)'/.exec(source)[1])).toEqual({
    specName: { type: 'string', required: true, path: 'spec.name' },
    size: { type: 'integer', default: null },
    home: { type: 'mapping' },
    others: { type: 'list', items: { type: 'mapping' } },
    toleration: { type: 'mapping' },
  });
});
