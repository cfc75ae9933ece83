// `clusterkit render` against a Python process that expands the same files with Jinja2 and PyYAML.
// Usage: node bench/render.mjs [RUNS]
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median, timed } from './measure.mjs';

const runs = Number(process.argv[2] ?? 11);
const cwd = mkdtempSync(join(tmpdir(), 'clusterkit-render-'));
const env = { PATH: process.env.PATH, XDG_CACHE_HOME: join(cwd, 'cache') };

const template = `resources:
{% for index in range(properties["count"]) %}
- name: {{ env["deployment"] }}-vm-{{ index }}
  type: compute.v1.instance
  properties:
    zone: {{ properties["zone"] }}
    machineType: zones/{{ properties["zone"] }}/machineTypes/e2-small
    disks:
    - boot: true
      initializeParams:
        diskSizeGb: {{ 10 + index % 5 }}
        sourceImage: projects/debian-cloud/global/images/family/debian-12
    networkInterfaces:
    - network: $(ref.net.selfLink)
{% endfor %}
`;

// It does less than render: no schema, and no check of names or references.
const python = (loader) => `
import json, jinja2, yaml
load = lambda text: yaml.load(text, yaml.${loader})
net, call = load(open('config.yaml').read())['resources']
text = jinja2.Template(open(call['type']).read()).render(properties=call['properties'], env={'deployment': 'd'})
print(json.dumps({'resources': [net] + load(text)['resources']}, indent=2))
`;

const commands = {
  clusterkit: [process.execPath, 'cli/clusterkit.cjs', 'render', 'config.yaml', '-deployment=d', '-project=p', '-json'],
  Python: ['/usr/bin/python3', '-c', python('SafeLoader')],
  'Python with libyaml': ['/usr/bin/python3', '-c', python('CSafeLoader')],
};

try {
  execFileSync(process.execPath, [join(import.meta.dirname, '../packages/cli/bundle.mjs'), join(cwd, 'cli')]);
  writeFileSync(join(cwd, 'vms.jinja'), template);
  console.log(`| Resources | ${Object.keys(commands).join(' | ')} |\n|---|---|---|---|`);
  for (const size of [3, 1000]) {
    const net = '{name: net, type: compute.v1.network, properties: {}}';
    const call = `{name: vms, type: vms.jinja, properties: {zone: us-central1-a, count: ${size - 1}}}`;
    writeFileSync(join(cwd, 'config.yaml'), `imports: [{path: vms.jinja}]\nresources: [${net}, ${call}]\n`);
    const pass = () => Object.values(commands).map((command) => timed(command, { cwd, env }));
    const [ours, ...theirs] = pass().map(({ stdout }) => JSON.parse(stdout));
    for (const other of theirs) deepStrictEqual(ours, other);
    const passes = Array.from({ length: runs }, pass);
    const times = Object.keys(commands).map((_, tool) => median(passes.map((results) => results[tool].ms)));
    const cells = times.map((ms, tool) => `${ms.toFixed(0)} ms${tool > 0 ? ` (${(ms / times[0]).toFixed(1)}x)` : ''}`);
    console.log(`| ${size} | ${cells.join(' | ')} |`);
  }
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
