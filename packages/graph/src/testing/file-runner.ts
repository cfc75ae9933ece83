import { Diagnostics, isDiagnosticsError, objectValue, type Diagnostic, type Value } from '@clusterkit/hcl';
import { apply } from '../engine/apply.ts';
import type { Harness, RunOptions, ValidateOptions } from '../engine/options.ts';
import { plan } from '../engine/plan.ts';
import { collect, withoutRepeats } from '../failures.ts';
import type { Module } from '../module.ts';
import type { Inputs } from '../terraform/load.ts';
import type { Leftover, RunResult } from './events.ts';
import { runInputs } from './run-inputs.ts';
import { stage } from './staging.ts';
import type { TestFile, TestRun } from './suite.ts';
import { layeredScope, type TestNames } from './test-scope.ts';
import { TestState } from './test-state.ts';
import { Expectations, isFromCheck, judgeAssertions, type Verdict } from './verdict.ts';

/** A state, and the last run that applied to it, whose settings also serve to destroy it. */
interface Applied {
  readonly state: TestState;
  readonly run: TestRun;
  readonly options: RunOptions;
}

/** The runs of one file, and the states that they share. */
export class FileRunner {
  readonly #file: TestFile;
  readonly #options: ValidateOptions;
  readonly #given: (module: Module) => Promise<Inputs>;
  /** By module source, in the order of their last use. */
  readonly #applied = new Map<string, Applied>();
  readonly #outputs = new Map<string, Value>();

  constructor(file: TestFile, options: ValidateOptions, given: (module: Module) => Promise<Inputs>) {
    this.#file = file;
    this.#options = options;
    this.#given = given;
  }

  async run(run: TestRun): Promise<RunResult> {
    const diagnostics = new Diagnostics();
    const outcome = await this.#execute(run, diagnostics).catch((error: unknown) => collect(error, diagnostics));
    const verdict = diagnostics.errorCount === 0 ? outcome?.verdict : undefined;
    return {
      name: run.name,
      status: verdict?.status ?? 'error',
      // A mistake is thrown with the warnings before it, and an apply repeats those of its plan.
      diagnostics: [...withoutRepeats(diagnostics), ...(verdict?.diagnostics ?? [])],
      details: verdict && outcome?.details,
    };
  }

  leftovers(): Leftover[] {
    return Array.from(this.#applied.values(), ({ state, run }) => state.leftover(this.#file.path, run.name));
  }

  /** Destroys each state, the last used first. An interrupt does not stop it, and one failure spares no other state. */
  async cleanUp(onDone: (leftover: Leftover, diagnostics: readonly Diagnostic[]) => void): Promise<void> {
    for (const [source, { state, run, options }] of [...this.#applied].toReversed()) {
      const diagnostics = new Diagnostics();
      const destroying = { ...options, signal: undefined };
      try {
        const { objects, creating } = state.leftover(this.#file.path, run.name);
        if (objects.length + creating.length > 0)
          await apply(await plan({ ...destroying, mode: 'destroy' }), destroying);
      } catch (error) {
        collect(error, diagnostics);
      }
      this.#applied.delete(source);
      onDone(state.leftover(this.#file.path, run.name), diagnostics.items);
    }
  }

  async #execute(
    run: TestRun,
    diagnostics: Diagnostics,
  ): Promise<{ verdict?: Verdict; details: RunResult['details'] }> {
    const file = this.#file;
    const { source = '', module = this.#options.configuration.root } = run.alternative ?? {};
    const given = await this.#given(module);
    const { inputs, names } = await runInputs(
      { file, run, module, given, runs: this.#outputs },
      this.#options,
      diagnostics,
    );
    const { root, substitute } = stage(module, file, run, names, diagnostics);
    const state = this.#applied.get(source)?.state ?? new TestState();
    const configuration = { ...this.#options.configuration, root, inputs };
    const options: RunOptions = {
      ...this.#options,
      configuration,
      // A test's state is its own, and stays in memory.
      store: state.store,
      handled: ['backend', 'encryption'],
      harness: { substitute },
    };
    if (run.command === 'plan') {
      const { result, verdict } = await judged(run, names, options, diagnostics, (watched) =>
        plan({ ...watched, ...run.planOptions }),
      );
      return { verdict, details: { configuration, plan: result } };
    }

    // Checks are judged when they are evaluated again, after the apply.
    const onEvent: RunOptions['onEvent'] = (event) => {
      if (event.type === 'warning' && !isFromCheck(event.diagnostic)) diagnostics.add(event.diagnostic);
    };
    const planned = await plan({ ...options, ...run.planOptions, onEvent }).catch((error: unknown) => {
      explainEarlyFailure(run, error, diagnostics);
      throw error;
    });
    this.#applied.delete(source);
    this.#applied.set(source, { state, run, options });
    const { result, verdict } = await judged(run, names, options, diagnostics, (watched) => apply(planned, watched));
    this.#outputs.set(run.name, objectValue(Array.from(result.state.outputs, ([name, { value }]) => [name, value])));
    return { verdict, details: { configuration, plan: planned, state: result.state } };
  }
}

function explainEarlyFailure(run: TestRun, error: unknown, diagnostics: Diagnostics): void {
  const expectations = new Expectations(run);
  const found = isDiagnosticsError(error) ? error.diagnostics : [];
  if (!found.some((item) => item.code === 'condition-failed' && expectations.claim(item))) return;
  const detail =
    'The failure was expected, but it came while planning, so there is nothing to apply. Use command = plan.';
  diagnostics.warning('early-failure', 'Expected failure while planning', detail, run.range);
}

/** Runs the step that a run is about, and holds it to the run's `expect_failures` and assertions. */
async function judged<Result>(
  run: TestRun,
  names: TestNames,
  options: RunOptions,
  diagnostics: Diagnostics,
  step: (options: RunOptions) => Promise<Result>,
): Promise<{ result: Result; verdict?: Verdict }> {
  const expectations = new Expectations(run);
  let verdict: Verdict | undefined;
  const harness: Harness = {
    ...options.harness,
    expects: (diagnostic) => expectations.claim(diagnostic),
    inspect(scope, redact) {
      const { status, diagnostics: found } = judgeAssertions(run, layeredScope(names, scope));
      verdict = { status, diagnostics: found.map((each) => ({ ...each, detail: redact(each.detail) })) };
    },
  };
  const onEvent: RunOptions['onEvent'] = (event) => {
    if (event.type !== 'warning') return;
    const { diagnostic } = event;
    if (!isFromCheck(diagnostic)) diagnostics.add(diagnostic);
    else if (!expectations.claim(diagnostic)) diagnostics.add({ ...diagnostic, severity: 'error' });
  };
  const result = await step({ ...options, harness, onEvent });
  expectations.reportMissing(diagnostics);
  return { result, verdict };
}
