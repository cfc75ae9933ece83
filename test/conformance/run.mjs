// Checks a Terraform-compatible command line against recorded cases. See README.md.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { agrees, evaluate, play, programRunner } from './drive.mjs';
import { indented, oneLine, parse, same } from './exact-json.mjs';

const PROCESSES = 2;
const BATCH_SIZE = 64;

function readArguments(args) {
  const split = args.indexOf('--');
  try {
    const options = { only: { type: 'string', default: '' }, record: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ args: args.slice(0, split), options, allowPositionals: true });
    // Cases run in folders of their own, where a relative path would mean something else.
    const command = args
      .slice(split + 1)
      .map((word, index) => ((index > 0 || word.includes('/')) && existsSync(word) ? resolve(word) : word));
    if (split > 0 && positionals.length === 1 && command.length > 0 && existsSync(positionals[0]))
      return { ...values, folder: positionals[0], command };
  } catch (error) {
    console.error(error.message);
  }
  console.error('Usage: node run.mjs DIR [--only SUBSTRING] [--record] -- COMMAND...');
  process.exit(1);
}

const { folder, only, record, command } = readArguments(process.argv.slice(2));
const runner = programRunner(command);
const failures = new Map();

function load(name) {
  const path = join(folder, name);
  const text = readFileSync(path, 'utf8');
  return { path, cases: name.endsWith('.jsonl') ? text.split('\n').filter(Boolean).map(parse) : parse(text) };
}

function save({ path, cases }) {
  writeFileSync(path, `${path.endsWith('.jsonl') ? cases.map((each) => oneLine(each)).join('\n') : indented(cases)}\n`);
}

function fail({ id, expr, type }, expected, actual, where = type ? `${expr} as ${type}` : expr) {
  failures.set(
    id,
    `FAIL ${id}\n  ${where.replaceAll('\n', '\n  ')}\n  expected: ${oneLine(expected)}\n  actual:   ${oneLine(actual)}`,
  );
}

async function runAlone(each, sensitive) {
  const { results, failure } = await evaluate(runner, [each], () => sensitive);
  return failure ?? results[0];
}

const isDiagnostic = (actual) => actual.exit === 1 && actual.at?.length > 0;

async function checkValues(cases) {
  const { results, failure } = await evaluate(runner, cases, (each) => each.expect.sensitive);
  if (failure && cases.length > 1) {
    await checkValues(cases.slice(0, cases.length >> 1));
    return checkValues(cases.slice(cases.length >> 1));
  }
  for (const [index, each] of cases.entries()) {
    const actual = failure ?? results[index];
    if (!same(each.expect, actual)) fail(each, each.expect, actual);
    else if (each.expect.sensitive) {
      // `sensitive = true` marks any output, so the proof is that the value is refused without it.
      const unmarked = await runAlone(each, false);
      if (!isDiagnostic(unmarked)) fail(each, 'a diagnostic when the output is not declared sensitive', unmarked);
    }
  }
}

let control;

async function checkError(each) {
  // A command that refuses every configuration has not found the error.
  const plain = await (control ??= runAlone({ expr: 'true' }, false));
  if (plain.value !== true) return fail(each, 'that the expression `true` applies', plain);
  const actual = await runAlone(each, true);
  if (!agrees(each.expect, actual)) fail(each, each.expect, actual);
}

function checkScenario(each) {
  return play(runner, each, (step, actual, index) => {
    if (step.expect && agrees(step.expect, actual)) return true;
    fail(each, step.expect ?? 'a recording', actual, `step ${index + 1}: ${step.run.join(' ')}`);
    return false;
  });
}

const recording = ({ at, said: _said, ...rest }) => ({ ...rest, at: at?.length ? at : undefined });

async function recordExpression(each) {
  let actual = await runAlone(each, false);
  if ('exit' in actual) actual = await runAlone(each, true);
  if ('exit' in actual && !isDiagnostic(actual)) fail(each, 'a value, or a diagnostic with file and line', actual);
  else each.expect = recording(actual);
}

function recordScenario(each) {
  return play(runner, each, (step, actual, index) => {
    const usable =
      [0, 1, 2].includes(actual.exit) && Object.values(actual).every((seen) => seen?.unreadable === undefined);
    if (usable) step.expect = recording(actual);
    else fail(each, 'a result that can be recorded', actual, `step ${index + 1}: ${step.run.join(' ')}`);
    return usable;
  });
}

function jobsFor(cases) {
  if (record) return cases.map((each) => () => (each.steps ? recordScenario(each) : recordExpression(each)));
  const jobs = [];
  const batchable = [];
  for (const each of cases) {
    if (each.steps) jobs.push(() => checkScenario(each));
    else if (!each.expect) fail(each, 'a recording', null);
    else if (each.expect.at) jobs.push(() => checkError(each));
    else if (each.files) jobs.push(() => checkValues([each]));
    else batchable.push(each);
  }
  for (let start = 0; start < batchable.length; start += BATCH_SIZE)
    jobs.push(() => checkValues(batchable.slice(start, start + BATCH_SIZE)));
  return jobs;
}

const topics = readdirSync(folder)
  .filter((name) => /\.jsonl?$/.test(name))
  .sort()
  .map(load);
const selected = topics.flatMap((topic) => topic.cases).filter((each) => each.id.includes(only));
const queue = jobsFor(selected);
await Promise.all(
  Array.from({ length: PROCESSES }, async () => {
    while (queue.length > 0) await queue.shift()();
  }),
);
if (record) topics.forEach(save);
for (const { id } of selected) if (failures.has(id)) console.log(failures.get(id));
console.log(`${selected.length - failures.size} passed, ${failures.size} failed`);
process.exitCode = failures.size > 0 || selected.length === 0 ? 1 : 0;
