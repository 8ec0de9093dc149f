/** The `module_defaults` group of the `k8s*` modules, under the collection's present and former names. */
export const K8S_GROUPS = ['kubernetes.core.k8s', 'community.kubernetes.k8s'];

/** A module's or lookup's name in kubernetes.core, and in the collection that it grew out of. */
export const namesOf = (name: string): [string, string] => [`kubernetes.core.${name}`, `community.kubernetes.${name}`];
