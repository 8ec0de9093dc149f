const common = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023', parser: { syntax: 'typescript' } } }] },
};

export default {
  // Most tests wait on a server or a child process, so there are more workers than a small machine has cores.
  maxWorkers: 3,
  testTimeout: 120_000,
  projects: [
    {
      ...common,
      displayName: 'local',
      roots: ['<rootDir>/test'],
      testMatch: ['**/*.test.ts'],
      testPathIgnorePatterns: ['\\.(cluster|pods)\\.test\\.ts$'],
    },
    {
      ...common,
      displayName: 'cluster',
      roots: ['<rootDir>/test'],
      testMatch: ['**/*.cluster.test.ts'],
      globalSetup: '<rootDir>/test/support/start-cluster.js',
      globalTeardown: '<rootDir>/test/support/stop-cluster.js',
    },
    { ...common, displayName: 'pods', roots: ['<rootDir>/test'], testMatch: ['**/*.pods.test.ts'] },
  ],
};
