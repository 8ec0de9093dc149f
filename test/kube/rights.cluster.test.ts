import { Rights } from '../../src/kube/rights.ts';
import { createObject, deleteObject, eventually, targetOf, uniqueName } from '../support/cluster.ts';
import { useProxiedCluster } from './scene.ts';

const scene = useProxiedCluster();
const group = 'rbac.authorization.k8s.io';
const apiVersion = `${group}/v1`;

const binding = (kind, metadata, roleKind, role, user) => ({
  apiVersion,
  kind,
  metadata,
  roleRef: { apiGroup: group, kind: roleKind, name: role },
  subjects: [{ kind: 'User', name: user }],
});

async function work(client) {
  const name = uniqueName();
  const at = (kind) => targetOf('v1', kind, name, scene.namespace);
  await client.patch(
    await at('ConfigMap'),
    'apply',
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } },
    { fieldManager: 'test' },
  );
  for await (const _ of client.follow(await at('Service'))) break;
  await client.list(await at('Node'));
  const rules = [{ apiGroups: ['batch'], resources: ['jobs'], verbs: ['delete'] }];
  await client.create(await at('Role'), { apiVersion, kind: 'Role', metadata: { name }, rules });
  await client.create(await at('RoleBinding'), binding('RoleBinding', { name }, 'ClusterRole', 'view', 'somebody'));
  await client.delete(await at('ConfigMap'));
  await client.get(await targetOf(apiVersion, 'ClusterRole', 'cluster-admin'));
  client.skipped({ verb: 'patch', target: { ...(await at('Deployment')), subresource: 'scale' } });
}

test('the rights are the least, and are enough to do the same again', async () => {
  const rights = new Rights();
  await work(scene.client.with({ observers: [rights] }));
  const user = uniqueName();
  const roles = rights.manifests(user);
  const rule = (apiGroup, resources, verbs) => ({ apiGroups: [apiGroup], resources, verbs });
  expect(roles).toEqual([
    {
      apiVersion,
      kind: 'ClusterRole',
      metadata: { name: user },
      rules: [rule('', ['nodes'], ['list']), rule(group, ['clusterroles'], ['get'])],
    },
    {
      apiVersion,
      kind: 'Role',
      metadata: { name: user, namespace: scene.namespace },
      rules: [
        rule('', ['configmaps'], ['create', 'patch', 'delete']),
        rule('', ['services'], ['list', 'watch']),
        rule('apps', ['deployments/scale'], ['patch']),
        { ...rule(group, ['clusterroles'], ['bind']), resourceNames: ['view'] },
        rule(group, ['rolebindings', 'roles'], ['create']),
        rule('batch', ['jobs'], ['delete']),
      ],
    },
  ]);

  const granted = roles.flatMap((role) => [role, binding(`${role.kind}Binding`, role.metadata, role.kind, user, user)]);
  for (const object of granted) await createObject(object);
  const limited = await scene.connections.client({ impersonate_user: user });
  const services = await targetOf('v1', 'Service', '', scene.namespace);
  await eventually(() => limited.list(services).catch(() => undefined));
  await work(limited);
  await Promise.all(granted.map(deleteObject));
});
