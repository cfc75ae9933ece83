import { planToJson, stateToJson } from '@clusterkit/graph/internal';
import type { FileResult, Leftover, RunResult, SuiteResult, TestStatus } from '@clusterkit/graph/internal';
import type { Diagnostic } from '@clusterkit/hcl';
import type { Invocation } from '../command.ts';
import { renderPlan } from '../render/plan.ts';
import { renderState } from '../render/state.ts';
import { counted, printable, quoted } from '../render/text.ts';
import { logDiagnostic, startJsonLog } from './json-log.ts';

export interface TestView {
  start(files: ReadonlyMap<string, readonly string[]>): void;
  file(result: FileResult): void;
  diagnostics(diagnostics: readonly Diagnostic[], path: string, run: string): void;
  /** `whereabouts` is a sentence about the state of the objects. */
  leftover(leftover: Leftover, whereabouts: string): void;
  summary(result: SuiteResult): void;
}

const word = (status: TestStatus): string => (status === 'error' ? 'fail' : status);

function tally({ files }: SuiteResult): Record<'passed' | 'failed' | 'errored' | 'skipped', number> {
  const runs = files.flatMap((file) => file.runs);
  const count = (wanted: TestStatus): number => runs.filter(({ status }) => status === wanted).length;
  return { passed: count('pass'), failed: count('fail'), errored: count('error'), skipped: count('skip') };
}

const headline = ({ status }: SuiteResult): string => (status === 'pass' ? 'Success!' : 'Failure!');

function counts(result: SuiteResult): string {
  const { passed, failed, errored, skipped } = tally(result);
  return `${passed} passed, ${failed + errored} failed${skipped > 0 ? `, ${skipped} skipped` : ''}.`;
}

function leftoverLine({ path, run }: Leftover, whereabouts: string): string {
  return `${path}/${run} left these objects behind, and you must delete them yourself. ${whereabouts}`;
}

export function textTestView({ context, flags, ui }: Invocation): TestView {
  const { style } = ui;
  const paint = { pass: style.green, skip: style.gray, fail: style.red, error: style.red };
  const announce = (subject: string, status: TestStatus): void =>
    ui.line(`${printable(subject)}... ${paint[status](word(status))}`);
  const showDetails = ({ plan, state }: NonNullable<RunResult['details']>): void => {
    const options = { style, reveal: false };
    for (const text of state ? renderState(state, plan.schemas, options) : renderPlan(plan, options)) ui.write(text);
  };
  return {
    start() {},
    file({ path, status, runs }) {
      announce(path, status);
      for (const run of runs) {
        announce(`  run ${quoted(run.name)}`, run.status);
        if (run.details && flags.on('verbose')) showDetails(run.details);
        ui.show(run.diagnostics);
      }
    },
    diagnostics: (diagnostics) => ui.show(diagnostics),
    leftover(leftover, whereabouts) {
      const lines = [
        leftoverLine(leftover, whereabouts),
        ...leftover.objects.map(
          ({ address, deposed }) => `  - ${address}${deposed ? ` (deposed object ${deposed})` : ''}`,
        ),
        ...leftover.creating.map((address) => `  - ${address} (was being created, and may exist)`),
      ];
      ui.flush();
      context.stderr.write(`\n${printable(lines.join('\n'))}\n`);
    },
    summary: (result) => ui.line(`\n${paint[result.status](headline(result))} ${counts(result)}`),
  };
}

export function jsonTestView({ flags, ui }: Invocation): TestView {
  const log = startJsonLog(ui);
  const diagnostics: TestView['diagnostics'] = (items, path, run) => {
    for (const item of items) logDiagnostic(log, item, { '@testfile': path, '@testrun': run });
  };
  const showRun = (path: string, { name, status, details }: RunResult): void => {
    const where = { '@testfile': path, '@testrun': name };
    log('test_run', `  ${quoted(name)}... ${word(status)}`, { ...where, test_run: { path, run: name, status } });
    if (!details || !flags.on('verbose')) return;
    const { configuration, plan, state } = details;
    if (state) log('test_state', 'The state after the run', { ...where, test_state: stateToJson(state, plan.schemas) });
    else log('test_plan', 'The plan of the run', { ...where, test_plan: planToJson(plan, configuration) });
  };
  return {
    diagnostics,
    start(files) {
      const message = `Found ${counted(files.size, 'file')} and ${counted([...files.values()].flat().length, 'run block')}`;
      log('test_abstract', message, {
        test_abstract: Object.fromEntries(
          Array.from(files, ([path, runs]) => [path, runs.length > 0 ? [...runs] : null]),
        ),
      });
    },
    file({ path, status, runs }) {
      log('test_file', `${path}... ${word(status)}`, { '@testfile': path, test_file: { path, status } });
      for (const run of runs) {
        showRun(path, run);
        diagnostics(run.diagnostics, path, run.name);
      }
    },
    leftover(leftover, whereabouts) {
      const { path, run, objects, creating } = leftover;
      const left = objects.map(({ address, deposed }) => ({
        instance: address,
        ...(deposed && { deposed_key: deposed }),
      }));
      const cleanup = { failed_resources: left, ...(creating.length > 0 && { planned: [...creating] }) };
      const fields = { '@testfile': path, '@testrun': run, test_cleanup: cleanup };
      log('test_cleanup', leftoverLine(leftover, whereabouts), fields, 'error');
    },
    summary(result) {
      const message = `${headline(result)} ${counts(result)}`;
      log('test_summary', message, { test_summary: { status: result.status, ...tally(result) } });
    },
  };
}
