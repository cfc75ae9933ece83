// Runs expressions and scenarios through a command line and says what it did, in the shape of a case's `expect`.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { parse, same } from './exact-json.mjs';

const TIMEOUT_MS = 20_000;
const LOCATION = /([\w.-]+\.(?:tf|tofu|tfvars|tftpl)(?:\.json)?)(?::| line )(\d+)/g;
const CRASH = /^\s+at .+:\d+:\d+\)?$|^Error: Internal error$/m;
const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(TF|TOFU)_/.test(name)));

function writeFiles(folder, files = {}) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path);
    else if (Array.isArray(content)) writeFileSync(path, `${content.join('\n')}\n`);
    else writeFileSync(path, typeof content === 'string' ? content : Buffer.from(content.base64, 'base64'));
  }
}

/** A runner takes arguments and `{cwd, env}`, and resolves to `{code, stdout, stderr}`. This one starts a program. */
export function programRunner([program, ...leading]) {
  return (args, { cwd, env }) =>
    new Promise((resolve) => {
      const options = { cwd, env: { ...inherited, ...env }, timeout: TIMEOUT_MS, killSignal: 'SIGKILL' };
      execFile(program, [...leading, ...args], options, (error, stdout, stderr) => {
        resolve({ code: error ? (error.signal ?? error.code) : 0, stdout, stderr });
      }).stdin.end();
    });
}

async function inFreshFolder(runner, work) {
  const root = mkdtempSync(join(tmpdir(), 'conformance-'));
  const folder = join(root, 'case');
  const settings = { CHECKPOINT_DISABLE: '1', TF_CLI_CONFIG_FILE: join(root, 'empty.tfrc'), PWD: folder };
  mkdirSync(folder);
  writeFileSync(settings.TF_CLI_CONFIG_FILE, '');
  const run = async (args, env) => {
    const { code, stdout, stderr } = await runner(args, { cwd: folder, env: { ...settings, ...env } });
    const text = stripVTControlCharacters(`${stderr}\n${stdout}`);
    return { exit: code !== 0 && CRASH.test(text) ? 'crash' : code, stdout, text };
  };
  try {
    return await work(folder, run);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

const excerpt = ({ text }) =>
  text
    .replace(/[\s│╷╵]+/g, ' ')
    .trim()
    .slice(0, 300);
const locations = ({ text }) =>
  [...new Set([...text.matchAll(LOCATION)].map(([, file, line]) => `${file}:${line}`))].sort();
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function read(result, extract) {
  try {
    if (result.exit === 0) return extract(result.stdout);
  } catch {
    // Output of the wrong shape is reported like a failed command.
  }
  return { unreadable: excerpt(result), exit: result.exit };
}

// The expression starts on line 4, and the brackets keep null in the outputs.
function configuration({ expr, type }, name, sensitive) {
  const head = type ? `variable "${name}" {\n  type = ${type}\n  default` : `locals {\n\n  ${name}`;
  const flag = sensitive ? '  sensitive = true\n' : '';
  return `\n${head} = ${expr}\n}\n\noutput "${name}" {\n  value = [${type ? 'var' : 'local'}.${name}]\n${flag}}\n`;
}

/** Applies the cases as one configuration. Gives `results`, one for each case, or `failure`. */
export function evaluate(runner, cases, isSensitive) {
  return inFreshFolder(runner, async (folder, run) => {
    const source = cases.map((each, index) => configuration(each, `c${index}`, isSensitive(each))).join('');
    writeFiles(folder, { ...cases[0].files, 'main.tf': source });
    const applied = await run(['apply', '-auto-approve', '-input=false', '-no-color']);
    if (applied.exit !== 0) return { failure: { exit: applied.exit, at: locations(applied), said: excerpt(applied) } };
    const results = read(await run(['output', '-json']), (stdout) => {
      const outputs = parse(stdout);
      return cases
        .map((_, index) => outputs[`c${index}`])
        .map(({ value, type, sensitive }) => ({ value: value[0], type: type[1][0], sensitive }));
    });
    return Array.isArray(results) ? { results } : { failure: results };
  });
}

function withUnknowns(value, unknown) {
  if (unknown === true) return '(unknown)';
  if (!unknown || value === null) return value;
  if (Array.isArray(unknown)) return value.map((item, index) => withUnknowns(item, unknown[index]));
  return {
    ...value,
    ...Object.fromEntries(Object.keys(unknown).map((key) => [key, withUnknowns(value[key], unknown[key])])),
  };
}

function plannedAction({ address, deposed, previous_address: from, change: { actions, importing } }) {
  const notes = [from && `moved from ${from}`, importing && `importing ${importing.id}`].filter(Boolean);
  return [deposed ? `${address} (deposed)` : address, [actions.join('+'), ...notes].join(', ')];
}

async function observe(what, { folder, run, step, result }) {
  const shownPlan = () => run(['show', '-json', step.run.find((arg) => arg.startsWith('-out=')).slice('-out='.length)]);
  const [, kind, subject] = what.match(/^(\w+) ?(.*)$/);
  switch (kind) {
    case 'stdout':
      return result.stdout;
    case 'prints':
      return result.text.includes(subject);
    case 'file':
      return existsSync(join(folder, subject)) ? readFileSync(join(folder, subject), 'utf8') : null;
    case 'state':
      return read(await run(['state', 'list']), (stdout) => stdout.split('\n').filter(Boolean));
    case 'outputs':
      return read(await run(['output', '-json']), (stdout) =>
        mapValues(parse(stdout), ({ value, type, sensitive }) => ({ value, type, sensitive })),
      );
    case 'actions':
      return read(await shownPlan(), (stdout) =>
        Object.fromEntries((parse(stdout).resource_changes ?? []).map(plannedAction)),
      );
    case 'planned_outputs':
      return read(await shownPlan(), (stdout) =>
        mapValues(parse(stdout).output_changes, (change) => withUnknowns(change.after ?? null, change.after_unknown)),
      );
    default:
      throw new Error(`Unknown observation "${what}"`);
  }
}

/** Equal in everything, except that naming one of the expected places is enough. */
export function agrees({ at: expectedPlaces, ...expected }, { at: places = [], said: _said, ...actual }) {
  return same(expected, actual) && (!expectedPlaces || expectedPlaces.some((place) => places.includes(place)));
}

/** Runs the steps in one folder, for as long as `onStep(step, actual, index)` returns true. */
export function play(runner, { steps }, onStep) {
  return inFreshFolder(runner, async (folder, run) => {
    for (const [index, step] of steps.entries()) {
      writeFiles(folder, step.files);
      const result = await run(step.run, step.env);
      const actual = { exit: result.exit };
      if (![0, 2].includes(result.exit)) Object.assign(actual, { at: locations(result), said: excerpt(result) });
      for (const what of step.observe ?? []) actual[what] = await observe(what, { folder, run, step, result });
      if (!onStep(step, actual, index)) return;
    }
  });
}
