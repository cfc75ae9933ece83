// The reference is Debian's Jinja2 and PyYAML.
import { parseJson, isDiagnosticsError } from '@clusterkit/hcl/internal';
import { YamlError } from '@clusterkit/hcl/internal/yaml';
import { expect, test } from 'vitest';
import { project, runInProcess, start } from '../../../../test/cli.ts';
import { program } from '../../../../test/lab/programs.ts';
import { fromJson } from '../../src/deployment-manager/conversion.ts';
import { repr } from '../../src/deployment-manager/jinja/printing.ts';
import { Renderer } from '../../src/deployment-manager/jinja/renderer.ts';
import type { Py } from '../../src/deployment-manager/jinja/values.ts';
import { loadYaml } from '../../src/deployment-manager/pyyaml.ts';
import { context, generatedScalars, generatedTemplates, imports } from './generated-templates.ts';

/** The value of a Python expression for each `text`, or null where it raises. */
async function inPython(expression: string, texts: readonly string[]): Promise<(string | null)[]> {
  const script = `
import json, sys, jinja2, yaml
context, imports, texts = json.load(sys.stdin)
engine = jinja2.Environment(loader=jinja2.DictLoader(imports), optimized=False)
def attempt(text):
    try: return ${expression}
    except Exception: return None
json.dump([attempt(text) for text in texts], sys.stdout)`;
  const { child, done } = start(program('python3'), ['-c', script], { cwd: project() });
  child.stdin.end(JSON.stringify([context, imports, texts]));
  const { stdout, stderr, code } = await done;
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

async function compare(texts: readonly string[], expression: string, ours: (text: string) => string) {
  const expected = await inPython(expression, texts);
  const differences = texts.flatMap((text, index) => {
    let actual: string | null = null;
    let reason = '';
    try {
      actual = ours(text);
    } catch (error) {
      if (!isDiagnosticsError(error) && !(error instanceof YamlError)) throw error;
      reason = error.message;
    }
    return actual === expected[index] ? [] : [{ text, actual, expected: expected[index], reason }];
  });
  expect(differences.sort((left, right) => left.text.length - right.text.length).slice(0, 12)).toEqual([]);
  expect(expected.filter((result) => result !== null).length).toBeGreaterThan(texts.length / 2);
}

function rendered(text: string) {
  const sources = new Map(Object.entries(imports).map(([name, text]) => [name, { name, text }]));
  return new Renderer(sources).render({ name: 't', text }, fromJson(parseJson(context)) as Map<string, Py>).text;
}

const RENDER = 'engine.from_string(text).render(json.loads(context))';
const seed = Number(process.env['SEED'] ?? 1);

test('generated templates give what Jinja2 gives, and fail where it fails', () =>
  compare(generatedTemplates(seed, 1200), RENDER, rendered));

test('rarer statements do too', () =>
  compare(
    [
      '{% extends "base" %}no{% set n = 1 %}{% block one %}[{{ super() }}]{% endblock %}',
      '{% macro m(a) %}{{ caller(a) }}{{ kwargs }}{% endmacro %}{% call(v) m(1, k=2) %}<{{ v }}>{% endcall %}',
      '{% for i in [1, [2, [3]]] recursive %}{{ loop(i) if i is iterable else (i, loop.depth) }}{% endfor %}',
      '{% for i in [1, 1, 2] %}{{ loop.changed(i) }}{% set n = n + i %}{{ n }}{% endfor %}{{ n }}',
      '{% set j = joiner("+") %}{% for i in l %}{{ j() }}{{ i }}{% endfor %}\n\n',
      '{% include ["none", "part"] without context %}{% include "none" ignore missing %}',
      '{% set _ = d.update({"z": 1}, y=2) %}{{ d.pop("k") }}{{ d.setdefault("q", l) }}{{ d }}{{ d.keys() }}{{ range(3) }}',
      '{{ "{0:,} {0:x} {1:^5}|{{}}".format(1234567, "a") }} {{ "%(k)s" % d }} {{ rows|tojson(2) }} {{ "<\'>"|e }}',
      '{{ 0x1f + 0b11 + 1_000 }} {{ 2 ** 70 }} {{ 2 ** -1 }} {{ "a" "\\x41\\101\\q" }} {{ rows.0.id }} {{ -2|abs }}',
      '{% if 1 %}',
      '{{ nothing.more }}',
      '{{ 1 + }}',
      '{% do l.append(1) %}',
    ],
    RENDER,
    rendered,
  ));

test('scalars, merges and block text are what PyYAML reads', () => {
  const documents = [
    'a: 00:00\nb: 12:30\na: 0644',
    'a: |\n  text',
    'a: &a {x: 1, y: 1}\nb: {y: 2, <<: [*a, {x: 3, z: 3}]}',
    '1: !!str 2\n~: !!float 1',
  ];
  const texts = [...generatedScalars(seed, 2000).map((scalar) => `- ${scalar}`), ...documents];
  // PyYAML raises on a radix with no digit, such as 0x_, which is text here.
  return compare(
    texts.filter((text) => !/0[xb]_+$/.test(text)),
    'repr(yaml.safe_load(text))',
    (text) => repr(loadYaml(text).root),
  );
});

test('PyYAML reads the same data from render as from its input', async () => {
  const values = [...generatedScalars(seed, 300), '=', '<<', 'a: b', 'two\nlines\n', ' x', '2020-01-01', 'é'];
  const source = `resources: [{name: a, type: t, properties: {v: ${JSON.stringify(values)}, n: [1.0e+30, 1, no]}}]`;
  const { stdout } = await runInProcess(['render', 'a.yaml', '-deployment=d', '-project=p'], {
    cwd: project({ 'a.yaml': source }),
  });
  const [ours, original] = await inPython('repr(yaml.safe_load(text))', [stdout, source]);
  expect(ours).toBe(original ?? 'valid');
});

test('Python templates import each other, mix with Jinja, and name their own lines', async () => {
  const cwd = project({
    'a.yaml':
      'imports: [{path: a.py}, {path: lib/names.py}, {path: b.jinja}]\nresources: [{name: a, type: a.py, properties: {n: 2}}]',
    'lib/names.py': 'def of(context, i):\n  return "%s-%d" % (context.env["name"], 4 // i)',
    'a.py': `from lib import names
def GenerateConfig(context):
  print("noise")
  return {"resources": [{"name": names.of(context, context.properties["n"]), "type": "b.jinja", "properties": {"f": 1.0}}]}`,
    'b.jinja': 'resources: [{name: {{ env.name }}, type: t, properties: {f: "{{ properties.f }}"}}]',
    'a.py.schema': 'imports: [{path: lib/names.py}]',
  });
  const render = (...args: string[]) =>
    runInProcess(['render', ...args, '-deployment=d', '-project=p', '-json', '-allow-python'], {
      cwd,
      env: { PATH: '/usr/bin' },
    });
  expect(JSON.parse((await render('a.yaml')).stdout)).toEqual({
    resources: [{ name: 'a-2', type: 't', properties: { f: '1.0' } }],
  });
  const { stderr } = await render('a.py', '-properties=n:0');
  expect(stderr).toContain('lib/names.py line 2');
  expect(stderr).toContain('ZeroDivisionError');
});
