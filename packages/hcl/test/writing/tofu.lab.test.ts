import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { peerOutput } from '../../../../test/lab/programs.ts';
import { format, fromJson, parseExpression, stringifyJson, toJson } from '../../src/index.ts';
import { clean, expressionText, fileText, source, valueOf } from '../syntax/examples.ts';
import { formatCases } from './format-cases.ts';

let cwd: string;
beforeEach(async () => void (cwd = await mkdtemp(join(tmpdir(), 'clusterkit-syntax-'))));
afterEach(() => rm(cwd, { recursive: true }));

async function formattedByTofu(texts: readonly string[]): Promise<string[]> {
  for (const [at, text] of texts.entries()) await writeFile(join(cwd, `${at}.tf`), text);
  await peerOutput('tofu', ['fmt'], { cwd });
  const results: string[] = [];
  for (const at of texts.keys()) results.push(await readFile(join(cwd, `${at}.tf`), 'utf8'));
  return results;
}

async function outputByTofu(name: string, text: string): Promise<unknown> {
  await writeFile(join(cwd, name), text);
  await peerOutput('tofu', ['apply', '-auto-approve'], { cwd });
  await rm(join(cwd, name));
  return JSON.parse(await peerOutput('tofu', ['output', '-json', 'all'], { cwd }));
}

test('the formatting cases are what tofu writes', async () => {
  expect(await formattedByTofu(formatCases.map(([text]) => text))).toEqual(formatCases.map(([, result]) => result));
});

test('generated files are formatted as by tofu', async () => {
  const wrapped = expressionText.map((code) => `a="\${${code}}"\n`);
  const texts = fc.sample(fc.oneof(fileText, wrapped), { seed: 1, numRuns: 500 });
  const theirs = await formattedByTofu(texts);
  for (const [at, text] of texts.entries()) {
    expect(
      clean((diagnostics) => format(source(text), diagnostics)),
      JSON.stringify(text),
    ).toBe(theirs[at]);
  }
});

test('generated heredocs have the values that tofu gives them', async () => {
  const text = fc.constantFrom(
    ' ',
    '  ',
    '\t',
    '\n',
    '\n',
    '\r\n',
    '\u2003',
    'a',
    '$a ',
    '% a',
    '$${',
    '%%{~',
    '\\',
    '"',
  );
  const strip = fc.constantFrom('', '~');
  const run = fc.array(fc.oneof(text, text, fc.constantFrom('${1}', '${~1}', '${1~}'))).map((parts) => parts.join(''));
  const directive = fc
    .tuple(strip, strip, run, strip, strip)
    .map(([a, b, inside, c, d]) => `%{${a} if true ${b}}${inside}%{${c} endif ${d}}`);
  const heredoc = fc
    .tuple(fc.constantFrom('<<', '<<-', '<<-'), run, fc.oneof(run, directive), run)
    .map(([opener, ...parts]) => `${opener}E\n  ${parts.join('')}\n  E\n`);
  const heredocs = fc.sample(heredoc, { seed: 1, numRuns: 1000 });
  const theirs = (await outputByTofu('main.tf', `output "all" {\nvalue = [${heredocs.join(',')}]\n}`)) as string[];
  for (const [at, code] of heredocs.entries()) {
    const ours = valueOf(clean((diagnostics) => parseExpression(source(code), diagnostics)));
    expect(ours, JSON.stringify(code)).toBe(theirs[at]);
  }
});

test('tofu reads a converted configuration as it reads the original', async () => {
  const original = `
    variable "names" {
      type    = list(object({ id = string, size = optional(number, 2) }))
      default = [{ id = "$\${plain}" }]
      validation {
        condition     = length(var.names) > 0
        error_message = "Give a name."
      }
    }
    locals { ids = var.names[*].id }
    resource "terraform_data" "a" {}
    resource "terraform_data" "b" {
      input      = "%{ for id in local.ids }\${id}/%{ endfor }"
      depends_on = [terraform_data.a]
      lifecycle { ignore_changes = [triggers_replace] }
    }
    output "all" { value = [terraform_data.b.output, var.names[0].size] }
  `;
  const json = stringifyJson(clean((diagnostics) => toJson(source(original), diagnostics)));
  const back = clean((diagnostics) => fromJson(source(json), diagnostics));
  expect(await outputByTofu('main.tf', original)).toEqual(['${plain}/', 2]);
  expect(await outputByTofu('main.tf.json', json)).toEqual(['${plain}/', 2]);
  expect(await outputByTofu('main.tf', back)).toEqual(['${plain}/', 2]);
});
