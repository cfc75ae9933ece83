import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { peerOutput, runPeer } from '../../../../test/lab/programs.ts';
import * as hcl from '../../src/internal.ts';

/** What both tools can be made to tell about an expression. */
export interface Outcome {
  readonly fails: boolean;
  readonly sensitive?: string[];
  readonly unknown?: string[];
  /** Only of a wholly known value: its type, and the text of `jsonencode`, which has every digit. */
  readonly type?: unknown;
  readonly json?: string;
  /** Only of a partly known value: the strings and bools in it. */
  readonly knownParts?: string[];
}

function leaves(json: unknown, path = ''): [string, unknown][] {
  if (typeof json !== 'object' || json === null) return [[path, json]];
  return Object.entries(json).flatMap(([key, member]) => leaves(member, `${path}/${key}`));
}

const flagged = (json: unknown) =>
  leaves(json)
    .flatMap(([path, leaf]) => (leaf === true ? [path] : []))
    .sort();
const textParts = (json: unknown) =>
  leaves(json)
    .flatMap(([path, leaf]) => (typeof leaf === 'string' || typeof leaf === 'boolean' ? [`${path}=${leaf}`] : []))
    .sort();

function tree(value: hcl.Value, leafOf: (value: hcl.Value) => unknown): unknown {
  const leaf = leafOf(value);
  if (leaf !== undefined) return leaf;
  if (hcl.isSequence(value)) return value.items.map((item) => tree(item, leafOf));
  return hcl.isMapping(value)
    ? Object.fromEntries([...value.entries].map(([key, entry]) => [key, tree(entry, leafOf)]))
    : null;
}

const where = (value: hcl.Value, test: (value: hcl.Value) => boolean) =>
  flagged(tree(value, (part) => test(part) || undefined));

/** A value with an infinity in it has no JSON form, so only its success is told. */
export function ownOutcome({ text, type }: Subject, scope: hcl.Scope): Outcome {
  const diagnostics = new hcl.Diagnostics();
  const parse = (source: string) => hcl.parseExpression({ name: 'generated', text: source }, diagnostics);
  let value = parse(text).evaluate(scope, diagnostics);
  try {
    if (type) value = hcl.applyConstraint(value, hcl.parseTypeConstraint(parse(type), diagnostics));
  } catch (error) {
    if (hcl.isConversionError(error)) return { fails: true };
    throw error;
  }
  if (diagnostics.errorCount > 0) return { fails: true };
  if (where(value, (part) => part.kind === 'number' && hcl.isInfinite(part.value)).length > 0) return { fails: false };
  const sensitive = where(value, (part) => part.marks !== 0);
  const unknown = where(value, (part) => part.kind === 'unknown');
  if (!value.whollyKnown) {
    const known = tree(value, (part) => (part.kind === 'string' || part.kind === 'bool' ? part.value : undefined));
    return { fails: false, sensitive, unknown, knownParts: textParts(known) };
  }
  const json = hcl.toNative(hcl.callFunction(scope.findFunction('jsonencode')!, [value])) as string;
  return { fails: false, sensitive, unknown, type: hcl.typeToJson(value.type), json };
}

export interface Subject {
  readonly text: string;
  /** The value is passed to a module's variable of this type. */
  readonly type?: string;
}

export interface Question extends Subject {
  /** Otherwise only ask whether it fails. */
  readonly wantsValue: boolean;
}

/** The time is unknown until apply, and so is even the type of what it decodes to. */
const UNKNOWN_LOCAL = 'locals {\nunknown = jsondecode(timestamp())\n}\n';

/** Position `i` is on line `i + 2` of each file that holds a part of it. */
async function writeSubjects(subjects: (Subject | undefined)[], cwd: string): Promise<void> {
  const write = (
    name: string,
    first: string,
    line: (subject: Subject, name: string) => string | undefined,
    last = '',
  ) => {
    const lines = subjects.map((subject, i) => (subject && line(subject, `e${i}`)) || '');
    return writeFile(join(cwd, name), [first, ...lines, last, ''].join('\n'));
  };
  await mkdir(join(cwd, 'typed'), { recursive: true });
  await write(
    'locals.tf',
    'locals {',
    ({ text, type }, name) => `${name} = ${type ? `module.typed.${name}` : text}`,
    '}',
  );
  await write(
    'call.tf',
    'module "typed" {',
    ({ text, type }, name) => type && `${name} = ${text}`,
    'source = "./typed"\n}',
  );
  await write('typed/variables.tf', '', ({ type }, name) => type && `variable "${name}" { type = ${type} }`);
  await write('typed/outputs.tf', '', ({ type }, name) => type && `output "${name}" { value = var.${name} }`);
  await writeFile(join(cwd, 'unknown.tf'), UNKNOWN_LOCAL);
}

async function failingPositions(questions: Question[], cwd: string): Promise<Set<number>> {
  await writeSubjects(questions, cwd);
  await peerOutput('tofu', ['get'], { cwd });
  const { stdout, stderr } = await runPeer('tofu', ['validate', '-json'], { cwd });
  if (stdout === '') throw new Error(stderr);
  const { diagnostics } = JSON.parse(stdout) as {
    diagnostics: { severity: string; range: { start: { line: number } } }[];
  };
  return new Set(diagnostics.filter(({ severity }) => severity === 'error').map(({ range }) => range.start.line - 2));
}

/** tofu leaves optional attributes in the type of some nulls, and has two spellings of the empty tuple. */
const plainType = (json: hcl.Json) => hcl.typeToJson(hcl.withoutOptional(hcl.typeFromJson(json)));

async function askInOneRun(questions: Question[], cwd: string): Promise<Outcome[]> {
  const failing = await failingPositions(questions, cwd);
  const asked = questions.flatMap(({ wantsValue }, i) => (wantsValue && !failing.has(i) ? [i] : []));
  await writeSubjects(
    questions.map((question, i) => (failing.has(i) ? undefined : question)),
    cwd,
  );
  // A plan tells the marks and unknowns of a resource's argument, and the type of an output that is wholly known.
  const configuration = [
    `locals {\nall = { ${asked.map((i) => `e${i} = local.e${i}`).join(', ')} }\n}`,
    'resource "terraform_data" "all" {\ntriggers_replace = local.all\n}',
    'output "json" {\nsensitive = true\nvalue = { for name, value in local.all : name => jsonencode(value) }\n}',
    ...asked.map((i) => `output "e${i}" {\nsensitive = true\nvalue = [local.e${i}]\n}`),
  ];
  await writeFile(join(cwd, 'main.tf'), configuration.join('\n'));
  await peerOutput('tofu', ['plan', '-no-color', '-input=false', '-out=plan'], { cwd });
  const plan = JSON.parse(await peerOutput('tofu', ['show', '-json', 'plan'], { cwd }));
  const { change } = plan.resource_changes[0];
  return questions.map(({ wantsValue }, i) => {
    if (!wantsValue || failing.has(i)) return { fails: failing.has(i) };
    const part = (side: string) => change[side].triggers_replace?.[`e${i}`];
    const common = {
      fails: false,
      sensitive: flagged(part('after_sensitive')),
      unknown: flagged(part('after_unknown')),
    };
    if (common.unknown.length > 0) return { ...common, knownParts: textParts(part('after')) };
    return {
      ...common,
      type: plainType(plan.planned_values.outputs[`e${i}`].type[1][0]),
      json: plan.output_changes.json.after[`e${i}`],
    };
  });
}

/** An expression that brings the whole run down is found by halving, and answered with what tofu printed. */
export async function tofuOutcomes(questions: Question[]): Promise<(Outcome | string)[]> {
  const cwd = await mkdtemp(join(tmpdir(), 'clusterkit-generated-'));
  try {
    return await askInOneRun(questions, cwd);
  } catch (error) {
    if (questions.length === 1 || /not installed/.test(String(error))) return questions.map(() => String(error));
    const half = questions.length >> 1;
    return [...(await tofuOutcomes(questions.slice(0, half))), ...(await tofuOutcomes(questions.slice(half)))];
  } finally {
    await rm(cwd, { recursive: true });
  }
}
