// The two classes that we use of client-node, loaded on demand. The package exports both, but its entry point also
// loads the whole generated API, which takes a second. So they are imported from their own files, here alone.

export const loadKubeConfig = async () => (await import('@kubernetes/client-node/dist/config.js')).KubeConfig;

export const loadExec = async () => (await import('@kubernetes/client-node/dist/exec.js')).Exec;
