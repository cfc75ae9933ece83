import { position } from '@clusterkit/hcl';
import { expect, test } from 'vitest';
import { project, runInProcess } from '../../../../test/cli.ts';
import { expandDeployment } from '../../src/deployment-manager/index.ts';
import { selectPath } from '../../src/deployment-manager/json-path.ts';
import { resolveReferences } from '../../src/deployment-manager/references.ts';

type Files = Record<string, string | Uint8Array>;

const calling = 'imports:\n- path: t.jinja\nresources:\n- name: top\n  type: t.jinja\n';
const expand = (files: Files) =>
  expandDeployment({ file: 'a.yaml', directory: project(files), deployment: 'd', project: 'p', currentTime: 5 });

async function render(files: Files, ...args: string[]) {
  const words = ['render', ...(args.length > 0 ? args : ['a.yaml']), '--deployment', 'd', '--project', 'p'];
  const result = await runInProcess(words, { cwd: project(files), env: { PATH: '' } });
  return { ...result, message: result.stderr.replace(/[\s│]+/g, ' ') };
}

const nested = {
  'a.yaml': `imports:
- {path: parts/vm.jinja, name: vm.jinja}
resources:
- name: net
  type: compute.v1.network
- name: web
  type: vm.jinja
  metadata: {dependsOn: [net]}
  properties: {zone: a, at: 00:00}
- name: dns
  action: gcp-types/dns-v1:dns.changes.create
  properties: {to: "http://$(ref.web.ip):$(ref.web.ports[1])", ports: $(ref.web.ports), nat: "$(ref.web.nic.natIP)"}
  accessControl: {gcpIamPolicy: {bindings: []}}
outputs:
- {name: link, value: $(ref.web.selfLink)}
`,
  'parts/vm.jinja.schema': `imports: [{path: start.sh}]
required: [zone]
definitions: {disk: {default: {}, properties: {size: {type: integer, default: 10}}}}
properties: {zone: {type: string}, disk: {$ref: '#/definitions/disk'}}
outputs: {ip: {type: string}}`,
  'parts/start.sh': 'echo one\necho two\n',
  'parts/vm.jinja': `{# A machine. #}
resources:
- name: {{ env.name }}
  type: compute.v1.instance
  properties:
    size: {{ properties.disk.size }}
    note: {{ env.deployment }} {{ env.project }} {{ env.type }} {{ properties.at }}
    script: |
      {{ imports["start.sh"]|indent(6) }}
    zone: {{ properties.zone }}
outputs:
- {name: ip, value: "$(ref.{{ env.name }}.networkInterfaces[0].networkIP)"}
- {name: nic, value: "$(ref.{{ env.name }}.networkInterfaces[0])"}
- {name: selfLink, value: $(ref.{{ env.name }}.selfLink)}
- {name: ports, value: [80, 443]}
`,
};

test('templates expand flat, with defaults, outputs, order and the lines that wrote them', async () => {
  const { resources, outputs, files } = await expand(nested);
  expect(resources).toMatchObject([
    { name: 'net', properties: {}, dependsOn: [] },
    {
      name: 'web',
      dependsOn: ['net'],
      properties: { size: 10, note: 'd p vm.jinja 00:00', script: 'echo one\necho two\n' },
    },
    {
      isAction: true,
      references: ['web'],
      accessControl: { gcpIamPolicy: { bindings: [] } },
      properties: {
        to: 'http://$(ref.web.networkInterfaces[0].networkIP):443',
        ports: [80, 443],
        nat: '$(ref.web.networkInterfaces[0].natIP)',
      },
    },
  ]);
  expect(outputs).toMatchObject([{ name: 'link', value: '$(ref.web.selfLink)', references: ['web'] }]);
  expect([...files.keys()].sort()).toEqual(Object.keys(nested).sort());
  const web = resources[1]!;
  const places = [web.range, web.rangeOf(['zone']), web.rangeOf(['absent'])];
  expect(places.map(({ source, start }) => `${source.name}:${position(source, start).line}`)).toEqual(
    [3, 10, 5].map((line) => `parts/vm.jinja:${line}`),
  );
});

test('what render prints renders to itself, and files saved on Windows read the same', async () => {
  const { stdout } = await render(nested);
  expect(stdout).toContain('  - name: web\n    type: compute.v1.instance\n');
  expect((await render({ 'a.yaml': stdout })).stdout).toBe(stdout);
  const saved = Object.entries(nested).map(([name, text]) => [name, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
  expect((await render(Object.fromEntries(saved))).stdout).toBe(stdout);
});

test('a template takes properties as gcloud does, and passes on the outputs of its schema', async () => {
  const { stdout } = await render(
    nested,
    'parts/vm.jinja',
    '--properties',
    "zone:'a,b',disk:{size: 3, x: 1}",
    '-properties=^;^at=b,c',
    '-json',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    resources: [{ name: 'vm-jinja', properties: { zone: 'a,b', size: 3, note: 'd p vm.jinja b,c' } }],
    outputs: [{ name: 'ip' }],
  });
});

test('a property that is only << is text', async () => {
  const { stdout } = await render(nested, 'parts/vm.jinja', '-properties=zone:<<', '-json');
  expect(JSON.parse(stdout).resources[0].properties.zone).toBe('<<');
});

test('an output that only the schema has is left out', async () => {
  const files = { 't.jinja': 'resources: []', 't.jinja.schema': 'outputs: {url: {type: string}}' };
  const { stdout } = await render(files, 't.jinja', '-json');
  expect(JSON.parse(stdout).outputs ?? []).toEqual([]);
});

test('dependsOn a template means all that it made', async () => {
  const { resources } = await expand({
    'a.yaml': `${calling}- {name: last, type: t, metadata: {dependsOn: [top]}}`,
    't.jinja': 'resources: [{name: a, type: t}, {name: b, type: t}]',
  });
  expect(resources[2]!.dependsOn).toEqual(['a', 'b']);
});

test('a misspelt key and a placeholder are warned of, and the library invents no project number', async () => {
  const files = {
    'a.yaml': `${calling}  propertes: {}`,
    't.jinja': 'resources: [{name: "a{{ env.project_number }}", type: t}]',
  };
  const { code, message } = await render(files);
  expect([code, message]).toEqual([0, expect.stringMatching(/Did you mean "properties".*-project-number/)]);
  await expect(expand(files)).rejects.toThrow('is not known');
});

test('a long chain of references needs no stack', async () => {
  const chain =
    'resources:\n{% for i in range(12000) %}- {name: r{{ i }}, type: t, properties: {a: $(ref.r{{ i + 1 }}.a)}}\n{% endfor %}- {name: r12000, type: t}';
  expect((await expand({ 'a.yaml': calling, 't.jinja': chain })).resources).toHaveLength(12_001);
});

test.each([
  ['resources:\n\n{{ properties.a.b }}', "t.jinja line 3.*This dict has no 'a'"],
  ['\n{% for a in b %}\n{% if a %}\n{% endfor %}', 't.jinja line 4.*No open block takes'],
  ['\n{% if a %}\n', 't.jinja line 2.*never closed with {% endif %}'],
  ['{{ a | lowr }}', 'Did you mean "lower"'],
  ['{{ "a }}', 'Check its quotes'],
  ['resources:\n{% set a = "x: y" %}\n- name: {{ a }}', 't.jinja line 3.*what t.jinja wrote is: - name: x: y'],
  ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'recursion that never ends'],
  ['{% include "t.jinja" %}', 'recursion that never ends'],
  ['{% extends "t.jinja" %}', 'recursion that never ends'],
  ['{% import "u.jinja" as u %}', 'imported as "u.jinja"'],
  ['resources: [{name: again, type: t.jinja}]', 'calls itself without end'],
  ['{{ range(10 ** 9) }}', 'limit of 1000000 items'],
  ['{{ "a" * 10 ** 9 }}', 'limit of 33554432 characters'],
  ['{{ 9 ** 99999 }}', 'limit of 4300 digits'],
  ['{% set a = [] %}{{ a.append(a) }}{{ a }}', 'too deeply nested'],
  [`{{ ${'('.repeat(500)}1${')'.repeat(500)} }}`, 'Nesting is deeper'],
  [`{% if 0 %}${'{% elif 0 %}'.repeat(30_000)}{% endif %}`, 't.jinja line 1.*too deeply nested'],
  ['', 'key "resources"'],
  ['resources: [{name: a}]', 'needs a "type"'],
  ['resources: [{name: a, type: t}, {name: a, type: t}]', 'Two resources are named "a"'],
  ['resources: [{name: a, type: other.jinja}]', 'other.jinja is not imported'],
  ['resources:\n- name: net\n  type: t\n  properties:\n    a: $(ref.nett.id)', 't.jinja line 5.*Did you mean "net"'],
  ['resources: [{name: a, type: t, properties: {a: $(ref.top.ip)}}]', 'has no output "ip"'],
  ['resources: [{name: a, type: t, properties: {a: $(ref.a)}}]', 'not of the form'],
  [
    'resources: [{name: a, type: t, properties: {a: $(ref.top.o)}}]\noutputs: [{name: o, value: $(ref.top.o)}]',
    'Cycle among outputs',
  ],
  [
    'resources: [{name: a, type: t, properties: {a: $(ref.b.id)}}, {name: b, type: t, metadata: {dependsOn: [a]}}]',
    'a -> b -> a',
  ],
  [Uint8Array.of(0xff, 0xfe), 'not UTF-8'],
])('refuses template %#', async (template, pattern) => {
  const { code, message, stdout } = await render({ 'a.yaml': calling, 't.jinja': template });
  expect([code, stdout, message]).toEqual([1, '', expect.stringMatching(pattern)]);
});

test.each([
  ['{type: integer}', '1.0', 'v must be of type integer'],
  ['{type: integer}', '$(ref.top.a)', undefined],
  ['{enum: [1, a]}', 'true', "one of 1, 'a'"],
  ['{minimum: 1, exclusiveMinimum: true}', '1', 'more than 1'],
  ['{pattern: "^a+$"}', 'b', 'must match'],
  ['{items: {maxLength: 1}}', '[a, bb]', 'v.1 must have at most 1'],
  ['{uniqueItems: true}', '[1, 1]', 'must not repeat'],
  ['{required: [a]}', '{}', 'v.a is required'],
  ['{patternProperties: {^a: {}}, additionalProperties: false}', '{ab: 1, b: 1}', 'v.b is not allowed'],
  ['{dependencies: {a: [b]}}', '{a: 1}', 'v.b is required'],
  ['{oneOf: [{type: number}, {type: integer}]}', '1', 'exactly one'],
  ['{anyOf: [{type: string}, {not: {type: string}}]}', '1', undefined],
  ['{$ref: "#/properties/v"}', '1', '$ref to itself'],
])('schema %s and value %s', async (schema, value, problem) => {
  const files = {
    'a.yaml': `${calling}  properties: {v: ${value}}`,
    't.jinja': 'resources:',
    't.jinja.schema': `properties: {v: ${schema}}`,
  };
  const { code, message } = await render(files);
  expect([code, message]).toEqual(problem ? [1, expect.stringContaining(problem)] : [0, '']);
});

test('Python runs only when asked for, and a missing file or interpreter is one message', async () => {
  expect((await render({ 'a.py': '' }, 'a.py')).message).toContain('add -allow-python');
  expect((await render({ 'a.py': '' }, 'a.py', '-allow-python')).message).toContain('python3 could not be run');
  expect((await render({ 'a.yaml': calling })).message).toMatch(/Cannot read t.jinja.*a.yaml line 2/);
});

const live = {
  a: [
    { n: 'x', v: 1 },
    { n: 'y', v: 2 },
  ],
  'b.c': null,
};

test.each([
  ['a[0].n', 'x'],
  ['a[-1].v', 2],
  ['a[*].v', [1, 2]],
  ['a[1:].n', 'y'],
  ["['b.c']", null],
  ['a[?(@.n=="y")].v', 2],
  ['a[?(@.v < 2)].n', 'x'],
  ['a..v', [1, 2]],
  ['constructor', undefined],
])('the path %s', (path, expected) => expect(selectPath(live, path)).toEqual(expected));

test('a whole reference keeps its type, and one in text becomes text', () => {
  const resolved = resolveReferences(['$(ref.r.a[0].v)', '$(ref.r.a[?(@.v==2)].n)-$(ref.r.a[0].v)'], ({ path }) =>
    selectPath(live, path)!,
  );
  expect(resolved).toEqual([1, 'y-1']);
});

test('a key of a large mapping has its own line', async () => {
  const keys = Array.from({ length: 40 }, (_, index) => `    k${index}: 1\n`).join('');
  const { resources } = await expand({ 'a.yaml': `resources:\n- name: a\n  type: t\n  properties:\n${keys}` });
  const { source, start } = resources[0]!.rangeOf(['k35']);
  expect(position(source, start).line).toBe(40);
});
