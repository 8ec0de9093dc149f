// Accounts with few rights on the test cluster.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { createObject, deleteObject, eventually, targetOf, testClient, testKubeconfig, uniqueName } from './cluster.ts';
import { scratchFolder } from './play.ts';

const apiVersion = 'rbac.authorization.k8s.io/v1';

const granted = [];
afterAll(() => Promise.all(granted.map(deleteObject)));

/** A kubeconfig with nothing but the token of a new account in this namespace, once it has these roles. */
export async function accountWith(roles, namespace) {
  const name = uniqueName('least');
  await createObject({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } });
  for (const { kind, metadata: own, rules } of roles) {
    const [metadata, subjects] = [{ ...own, name }, [{ kind: 'ServiceAccount', name, namespace }]];
    granted.push(await createObject({ apiVersion, kind, metadata, rules }));
    granted.push(
      await createObject({ apiVersion, kind: `${kind}Binding`, metadata, roleRef: { kind, name }, subjects }),
    );
    await eventually(() => isAllowed(`system:serviceaccount:${namespace}:${name}`, rules[0], own.namespace));
  }
  const target = { ...(await targetOf('v1', 'ServiceAccount', name, namespace)), subresource: 'token' };
  const request = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', metadata: {}, spec: {} };
  const { token } = (await (await testClient()).create(target, request)).status;
  const config = parse(readFileSync(testKubeconfig(), 'utf8'));
  const users = config.users.map((user) => ({ name: user.name, user: { token } }));
  return join(scratchFolder({ kubeconfig: JSON.stringify({ ...config, users }) }), 'kubeconfig');
}

async function isAllowed(user, { apiGroups: [group], resources: [resource], verbs: [verb] }, namespace) {
  const body = { spec: { user, resourceAttributes: { group, resource, verb, namespace } } };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  return (await (await testClient()).request({ method: 'POST', path, body })).status.allowed;
}
