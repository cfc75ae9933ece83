import { setTimeout as sleep } from 'node:timers/promises';
import {
  ArgumentError,
  optional,
  quotePath,
  quoteShell,
  required,
  shape,
  type Inputs,
} from '@clusterkit/graph/internal/provider';
import { ACTION, defineKind, duration, milliseconds, nonEmpty, pairs, textMap, texts } from './kind.ts';
import type { Exports, Finding, Kind } from './kind.ts';
import { commandOf, describeOutcome, TimeoutError, type Machine, type Outcome } from './machine.ts';

const shellFields = {
  interpreter: optional(shape.string),
  check_flags: texts,
  exec_flags: texts,
  timeout: optional(duration),
  dir: optional(shape.string),
  env: textMap,
};
const retryFields = {
  interval: optional(duration, { default: '5s' }),
  grace_period: optional(duration, { default: '0s' }),
  max_retry: optional(shape.range(0), { default: 5 }),
};
const taskFields = { ...shellFields, check: optional(nonEmpty), apply: optional(nonEmpty) };

type Setting = Inputs<typeof shellFields>;

const RESULT_FIELDS = ['exitstatus', 'stdout', 'stderr', 'stdin'];
const EXPORTS = [
  'env',
  ...['status', 'checkstatus'].flatMap((name) => RESULT_FIELDS.map((field) => `${name}.${field}`)),
];
const PASSED = 'exit status 0';
/** The shell's statuses for a program that it cannot run, and for one that it cannot find. */
const CANNOT_RUN = 126;
const NOT_FOUND = 127;
const CONNECT_TIMEOUT_MS = 5000;

/** The script and its environment travel as input, since other users of the machine can read a command line. */
function runScript(machine: Machine, setting: Setting, flags: readonly string[], script: string): Promise<Outcome> {
  const { interpreter, dir, env, timeout } = setting;
  const isShellName = (pair: string): boolean => /^[a-z_]\w*=/i.test(pair);
  const others = pairs(env).filter((pair) => !isShellName(pair));
  const program = commandOf(others.length > 0 ? ['env', '--', ...others] : [], interpreter || '/bin/sh', flags);
  const lines = [
    dir ? `cd ${quotePath(dir)} || exit ${CANNOT_RUN}` : '',
    ...pairs(env)
      .filter(isShellName)
      .map((pair) => `export ${quoteShell(pair)}`),
    `printf %s ${quoteShell(script)} | ${program}`,
  ];
  return machine.run('/bin/sh', {
    input: `${lines.join('\n')}\n`,
    timeoutMs: timeout === null ? undefined : milliseconds(timeout),
  });
}

async function runCheck(
  machine: Machine,
  setting: Setting,
  script: string,
  argument: string = 'check',
): Promise<Outcome> {
  const flags = setting.interpreter ? setting.check_flags : ['-n'];
  if (flags.length > 0) {
    const syntax = await runScript(machine, { ...setting, dir: null }, flags, script);
    if (syntax.status !== 0) throw new ArgumentError(argument, 'Syntax error in the script', describeOutcome(syntax));
  }
  return runScript(machine, setting, setting.exec_flags, script);
}

function resultExports(name: string, { status, stdout, stderr }: Outcome, stdin: string): Exports {
  return {
    [`${name}.exitstatus`]: String(status),
    [`${name}.stdout`]: stdout,
    [`${name}.stderr`]: stderr,
    [`${name}.stdin`]: stdin,
  };
}

function checkExports({ env }: Setting, outcome: Outcome, script: string): Exports {
  return {
    env: `[${pairs(env).join(' ')}]`,
    ...resultExports('status', outcome, script),
    ...resultExports('checkstatus', outcome, script),
  };
}

function validateSetting({ interpreter, check_flags }: Setting): void {
  if (interpreter || check_flags.length === 0) return;
  throw new ArgumentError('check_flags', 'Missing interpreter', 'check_flags needs interpreter to be set too.');
}

function taskKind(onlyWarns: boolean): Kind {
  return defineKind({
    schema: taskFields,
    exports: EXPORTS,
    validate: validateSetting,
    async check(inputs, machine): Promise<Finding> {
      const outcome = await runCheck(machine, inputs, inputs.check ?? '');
      const exports = checkExports(inputs, outcome, inputs.check ?? '');
      if (outcome.status === 0) return { exports };
      if (onlyWarns && inputs.apply === null) {
        machine.operation.report({
          severity: 'warning',
          summary: 'Health check failed',
          detail: describeOutcome(outcome),
        });
        return { exports };
      }
      const action = inputs.apply === null ? undefined : ([undefined, inputs.apply] as const);
      return { exports, differences: { check: [describeOutcome(outcome), PASSED], [ACTION]: action } };
    },
    async mend(inputs, machine) {
      if (inputs.apply === null)
        throw new ArgumentError('check', 'The check failed', 'This task has no apply script to mend that.');
      const outcome = await runScript(machine, inputs, inputs.exec_flags, inputs.apply);
      if (outcome.status !== 0) throw new ArgumentError('apply', 'The apply script failed', describeOutcome(outcome));
      return resultExports('status', outcome, inputs.apply);
    },
  });
}

export const task: Kind = taskKind(false);
export const healthcheck: Kind = taskKind(true);

/** As in Converge, a query that fails is no error: its status can be looked up. */
export const query: Kind = defineKind({
  schema: { ...shellFields, query: optional(nonEmpty) },
  exports: EXPORTS,
  validate: validateSetting,
  async check(inputs, machine) {
    const script = inputs.query ?? '';
    const outcome = await runCheck(machine, inputs, script, 'query');
    if (outcome.status === CANNOT_RUN || outcome.status === NOT_FOUND) {
      machine.operation.report({
        severity: 'warning',
        summary: 'The query could not run',
        detail: describeOutcome(outcome),
      });
    }
    return { exports: checkExports(inputs, outcome, script) };
  },
});

async function waitFor(
  retry: Inputs<typeof retryFields>,
  { operation: { signal } }: Machine,
  attempt: () => Promise<Outcome>,
): Promise<void> {
  for (let tries = 1; ; tries++) {
    const outcome = await attempt();
    if (outcome.status === 0) return sleep(milliseconds(retry.grace_period), undefined, { signal });
    if (tries >= retry.max_retry)
      throw new Error(`It was not ready after ${tries} tries. The last gave ${describeOutcome(outcome)}`);
    await sleep(milliseconds(retry.interval), undefined, { signal });
  }
}

/** While waiting, a try that takes too long is just one more that failed. */
function timeoutAsFailure(error: unknown): Outcome {
  if (error instanceof TimeoutError) return { status: 124, stdout: '', stderr: error.message };
  throw error;
}

export const waitQuery: Kind = defineKind({
  schema: { ...shellFields, ...retryFields, check: required(nonEmpty) },
  exports: EXPORTS,
  validate: validateSetting,
  async check(inputs, machine) {
    const outcome = await runCheck(machine, inputs, inputs.check).catch(timeoutAsFailure);
    const differences = { check: [outcome.status === 0 ? PASSED : describeOutcome(outcome), PASSED] as const };
    return { differences, exports: checkExports(inputs, outcome, inputs.check) };
  },
  mend: (inputs, machine) =>
    waitFor(inputs, machine, () => runScript(machine, inputs, inputs.exec_flags, inputs.check).catch(timeoutAsFailure)),
});

/** From the machine itself, so that `localhost` means that machine. */
function connect(machine: Machine, host: string, port: number): Promise<Outcome> {
  const address = commandOf(host || 'localhost', String(port));
  const command = `if command -v bash >/dev/null; then bash -c ': <"/dev/tcp/$0/$1"' ${address}; else nc -z -- ${address}; fi`;
  return machine.run(command, { timeoutMs: CONNECT_TIMEOUT_MS }).catch(timeoutAsFailure);
}

export const waitPort: Kind = defineKind({
  schema: {
    ...retryFields,
    host: optional(shape.string, { default: 'localhost' }),
    port: required(shape.range(1, 65_535)),
  },
  async check({ host, port }, machine) {
    const { status } = await connect(machine, host, port);
    return { differences: { [`${host}:${port}`]: [status === 0 ? 'open' : 'closed', 'open'] } };
  },
  mend: (inputs, machine) => waitFor(inputs, machine, () => connect(machine, inputs.host, inputs.port)),
});
