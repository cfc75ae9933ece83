import { Diagnostics, traverse, unknownAsNull, type Diagnostic, type Scope } from '@clusterkit/hcl/internal';
import { judge } from '../engine/evaluation/conditions.ts';
import type { TestStatus } from './events.ts';
import type { TestRun } from './suite.ts';

/** What a `check` block reports. Outside a test it only warns. */
export function isFromCheck({ code, address = '' }: Diagnostic): boolean {
  return code === 'check-unknown' || (code === 'condition-failed' && /(^|\.)check\.[^.[]+$/.test(address));
}

/** Holds the failures of one plan or apply against `expect_failures`. */
export class Expectations {
  readonly #expected: TestRun['expectedFailures'];
  readonly #met = new Set<string>();

  constructor({ expectedFailures }: TestRun) {
    this.#expected = expectedFailures;
  }

  /** Whether the failed condition was expected. A resource stands for each of its instances. */
  claim(diagnostic: Diagnostic): boolean {
    const { severity, address = '' } = diagnostic;
    if (severity === 'warning' && !isFromCheck(diagnostic)) return false;
    const named = [address, address.replace(/\[.*/s, '')].find((each) => this.#expected.has(each));
    if (named !== undefined) this.#met.add(named);
    return named !== undefined;
  }

  reportMissing(diagnostics: Diagnostics): void {
    for (const [address, range] of this.#expected) {
      if (this.#met.has(address)) continue;
      const detail = `A condition of ${address} was expected to fail, but none did.`;
      diagnostics.error('missing-failure', 'Missing expected failure', detail, range);
    }
  }
}

export interface Verdict {
  readonly status: TestStatus;
  readonly diagnostics: readonly Diagnostic[];
}

/** OpenTofu reads outputs from the planned state, which holds null for what is unknown. */
function withStoredOutputs(scope: Scope): Scope {
  return {
    findFunction: (name) => scope.findFunction(name),
    resolve(traversal, diagnostics) {
      const { root, steps } = traversal;
      if (root !== 'output') return scope.resolve(traversal, diagnostics);
      const errors = diagnostics.errorCount;
      const output = scope.resolve({ ...traversal, steps: steps.slice(0, 1) }, diagnostics);
      return diagnostics.errorCount > errors ? output : traverse(unknownAsNull(output), steps, 1, diagnostics);
    },
  };
}

export function judgeAssertions({ assertions }: TestRun, scope: Scope): Verdict {
  const diagnostics = new Diagnostics();
  const statuses = assertions.map((assertion): TestStatus => {
    const { status } = judge(assertion, 'Test assertion failed', 'error', withStoredOutputs(scope), diagnostics);
    if (status !== 'unknown') return status;
    const detail = 'It depends on a value that this run does not know. Use command = apply, or override that value.';
    diagnostics.error('unknown-condition', 'Unknown condition value', detail, assertion.condition.range);
    return 'error';
  });
  return { status: worst(statuses), diagnostics: diagnostics.items };
}

export function worst(statuses: readonly TestStatus[]): TestStatus {
  return (['error', 'fail'] as const).find((status) => statuses.includes(status)) ?? 'pass';
}
