import { defineConfig } from 'vitest/config';

const tests = ['packages/*/test/**/*.test.ts', 'test/**/*.test.ts'];
const labTests = tests.map((pattern) => pattern.replace('.test.ts', '.lab.test.ts'));

export default defineConfig({
  ssr: { resolve: { conditions: ['@clusterkit/source', 'node'] } },
  test: {
    globalSetup: ['test/scratch.ts'],
    // Most tests wait on other processes, so leaving a core free would only halve the pace.
    maxWorkers: '100%',
    projects: [
      { extends: true, test: { name: 'unit', include: tests, exclude: labTests, testTimeout: 60_000 } },
      { extends: true, test: { name: 'lab', include: labTests, testTimeout: 240_000, hookTimeout: 120_000 } },
    ],
  },
});
