import type { SuiteResult } from './events.ts';
import type { TestOptions } from './runner.ts';

export type { FileResult, Leftover, RunResult, SuiteResult, TestEvent, TestStatus } from './events.ts';
export type { TestOptions } from './runner.ts';

/** Runs test files, as `tofu test` does, and destroys what they made. A test that fails is a result, not a rejection. */
export async function runTests(options: TestOptions): Promise<SuiteResult> {
  const { runSuite } = await import('./runner.ts');
  return runSuite(options);
}
