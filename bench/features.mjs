// Times at N and 4N what has no benchmark of its own: functions, the other parsers, front ends and backends.
import { execFile, execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { loadSources } from './sources.mjs';

const ITEMS = 2500;
const RESOURCES = 250;

/** Each is one call on something large, or a call for each item that is given the whole collection again. */
const EXPRESSIONS = `
  chunklist(list, 3); coalescelist([], tuple); compact(tuple); concat(list, tuple); concat(lists...); flatten(lists)
  reverse(tuple); slice(tuple, 1, n); sort(tuple); keys(object); values(object); merge(map, object); merge(singles...)
  transpose(zipmap(list, lists)); alltrue(truths); anytrue(truths); coalesce(tuple...); distinct(tuple); distinct(rows)
  matchkeys(tuple, tuple, list); setunion(tuple, set); setunion(lists...); setintersection(tuple, set)
  setsubtract(rows, rows); setproduct(tuple, ["a", "b"]); tolist(rows); tolist(singles); toset(rows); toset(numbers)
  tomap(object); nonsensitive(sensitive(rows)); issensitive(rows); ephemeralasnull(rows); max(numbers...)
  min(numbers...); sum(numbers); join(",", tuple); split(" ", text); length(text); chomp(text); indent(2, text)
  lower(text); upper(text); title(text); strrev(text); substr(text, 5, -1); trim(text, text); trimspace(text)
  trimprefix(text, "a"); trimsuffix(text, "a"); basename(text); dirname(text); startswith(text, "a")
  endswith(text, "a"); strcontains(text, "?"); format(replace(text, " ", "%s"), slice(tuple, 1, n)...)
  formatlist("%s-%d", tuple, numbers); format("%v", rows); regex("(?s).*", text); regexall("\\\\w+", text)
  replace(text, "/(\\\\d+)/", "<$1>"); jsondecode(jsonencode(rows)); yamlencode(rows); yamldecode(yaml); csvdecode(csv)
  base64decode(base64encode(text)); urldecode(urlencode(text)); base64gunzip(base64gzip(text))
  textdecodebase64(textencodebase64(text, "UTF-16LE"), "UTF-16LE"); cidrsubnets("fd00::/32", [for i in numbers : 32]...)
  templatestring(template, { rows = rows }); [md5(text), sha1(text), sha256(text), sha512(text), uuidv5("dns", text)]
  each length(set); each length(rows); each element(tuple, i); each slice(tuple, i, i + 1); each lookup(object, name)
  each lookup(map, name, ""); each keys(object)[i]; each values(object)[i]; each contains(tuple, name)
  each contains(set, name); each contains(keys(map), name); each index(tuple, name); each coalescelist(tuple, [])[i]
  each coalesce(tuple, [])[i]; each try(object[name], ""); each can(object.none); each sensitive(object)[name]
  each lookup(secrets, name); each contains(sensitive(tuple), name); each length(secrets); each keys(secrets)[i]
  each element(values(secrets), i); each contains(values(secrets), name); each index(values(secrets), "0")
  each one([name]); each range(i % 4); each [abs(i), ceil(i / 3), floor(i / 3), signum(i), log(i + 1, 2), pow(i, 2)]
  each [parseint(tostring(i), 16), tonumber("\${i}"), tobool("true")]; each regex("\\\\d+", name)
  each cidrcontains("10.0.0.0/8", cidrhost(cidrsubnet("10.0.0.0/8", 16, i), 1)); each cidrnetmask("10.0.0.0/8")
  each formatdate("YYYY-MM-DD", timeadd("2020-01-01T00:00:00Z", "\${i}h"))
  each timecmp("2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z")`
  .trim()
  .split(/\s*[;\n]\s*/);

const SOURCES = `
  export * as hcl from '@clusterkit/hcl';
  export { loadAllowingHost } from '@clusterkit/hcl/node';
  export { startEmulator } from '@clusterkit/providers-gcp/emulator';
  export { parseHcl1 } from './packages/compat/src/converge/hcl1.ts';
  export { parseTemplate } from './packages/compat/src/converge/template/parser.ts';
  export { renderTemplate } from './packages/compat/src/converge/template/render.ts';
  export { Renderer } from './packages/compat/src/deployment-manager/jinja/renderer.ts';
  export { loadYaml } from './packages/compat/src/deployment-manager/pyyaml.ts';
  export { startStateServer } from './packages/cli/test/backends/state-server.ts';
  export { startApiServer } from './test/lab/api-server.ts';
  export { startS3Server } from './test/lab/s3-server.ts';`;

const scratch = mkdtempSync(join(tmpdir(), 'clusterkit-bench-'));
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const lines = (count, make) => `${times(count, make).join('\n')}\n`;

function row(name, size, [small, large]) {
  console.log(
    `| ${name} | ${4 * size} | ${small.toFixed(0)} ms | ${large.toFixed(0)} ms | ${(large / small).toFixed(1)}x |`,
  );
}

/** The least of three, at each size. `prepare` runs anew each time, so that no remembered result counts. */
async function fastest(prepare) {
  const best = [Infinity, Infinity];
  for (const index of [0, 1, 0, 1, 0, 1]) {
    const work = await prepare(index ? 4 * ITEMS : ITEMS);
    const start = performance.now();
    work();
    best[index] = Math.min(best[index], performance.now() - start);
  }
  return best;
}

const csvOf = (n) => `name,size\n${lines(n, (i) => `name-${i},${i}`)}`;
const yamlOf = (n) => lines(n, (i) => `- name: name-${i}\n  size: ${i}\n  zones: [a, "b"]`);

function inputsOf({ fromNative, listValue, mapValue, setValue, stringType, withMarks, SENSITIVE }, n) {
  const name = (i) => `name-${(i * 7919) % n}`;
  const tuple = () => fromNative(times(n, name));
  const object = () => fromNative(Object.fromEntries(times(n, (i) => [name(i), `${i}`])));
  return {
    n: () => fromNative(n),
    tuple,
    object,
    secrets: () =>
      mapValue(
        stringType,
        Array.from(object().entries, ([key, item]) => [key, withMarks(item, SENSITIVE)]),
      ),
    list: () => listValue(stringType, tuple().items),
    set: () => setValue(stringType, tuple().items),
    map: () => mapValue(stringType, object().entries),
    numbers: () => fromNative(times(n, (i) => (i * 7919) % n)),
    truths: () => fromNative(times(n, () => true)),
    lists: () => fromNative(times(n, (i) => [name(i), name(i + 1)])),
    rows: () => fromNative(times(n, (i) => ({ name: name(i), size: i, zones: ['a', 'b'] }))),
    singles: () => fromNative(times(n, (i) => ({ [name(i)]: i }))),
    text: () => fromNative(times(n, (i) => `é${name(i)}`).join(' ')),
    csv: () => fromNative(csvOf(n)),
    yaml: () => fromNative(yamlOf(n)),
    template: () => fromNative('%{ for row in rows }${row.name} = ${row.size}\n%{ endfor }'),
  };
}

async function functions({ hcl, loadAllowingHost }, { all }) {
  const results = [];
  for (const written of EXPRESSIONS) {
    const diagnostics = new hcl.Diagnostics();
    const text = written.replace(/^each (.*)/, '[for i, name in tuple : $1]');
    const expression = hcl.parseExpression({ name: written, text }, diagnostics);
    const names = expression.calls.map((call) => call.name);
    const ms = await fastest(async (n) => {
      const used = Object.entries(inputsOf(hcl, n)).filter(([name]) => text.split(/\W/).includes(name));
      const variables = new Map(used.map(([name, make]) => [name, make()]));
      const table = await loadAllowingHost(names, { directory: scratch, impure: false });
      return () => expression.evaluate(hcl.createScope({ variables, functions: table }), diagnostics);
    });
    diagnostics.throwIfFailed();
    results.push({ written, ms });
  }
  const sum = (index) => results.reduce((total, { ms }) => total + ms[index], 0);
  row(`${results.length} calls of functions, together`, ITEMS, [sum(0), sum(1)]);
  results.sort((left, right) => right.ms[1] - left.ms[1]);
  for (const { written, ms } of all ? results : results.slice(0, 3)) row(`\`${written}\``, ITEMS, ms);
}

async function parsers({ parseHcl1, parseTemplate, renderTemplate, Renderer, loadYaml }) {
  const workloads = {
    HCL1: [
      (n) => lines(n, (i) => `task "t${i}" {\n  check = "test -f ${i}"\n  depends = ["task.t0"] # why\n}`),
      (text) => parseHcl1({ name: 'main.hcl', text }),
    ],
    'Go template': [
      (n) => lines(n, (i) => `{{if ${i}}}line {{"${i}"}}{{else}}none{{end}}`),
      (text) => renderTemplate(parseTemplate(text, new Set()), new Map()),
    ],
    Jinja: [
      (n) => lines(n, (i) => `{% if ${i} > 0 %}line {{ "name-${i}" | upper }}{% else %}none{% endif %}`),
      (text) => new Renderer(new Map()).render({ name: 'main.jinja', text }, new Map()),
    ],
    "PyYAML's dialect": [yamlOf, loadYaml],
  };
  for (const [name, [write, read]] of Object.entries(workloads))
    row(name, ITEMS, await fastest((n) => read.bind(undefined, write(n))));
}

/** Times commands in a fresh folder for each size, after a small pass that fills the cache of compiled code. */
async function commands(name, env, filesOf, steps) {
  const results = [];
  for (const size of [2, RESOURCES, 4 * RESOURCES]) {
    const cwd = mkdtempSync(join(scratch, 'pass-'));
    for (const [file, text] of Object.entries(filesOf(size))) writeFileSync(join(cwd, file), text);
    const pass = [];
    for (const [line, expected] of steps(size)) {
      const args = [join(scratch, 'clusterkit.cjs'), ...line.split(' '), '-no-color'];
      const start = performance.now();
      const { stdout } = await promisify(execFile)(process.execPath, args, { cwd, env, maxBuffer: 2 ** 28 });
      if (!stdout.includes(expected)) throw new Error(`${name}: ${line} did not print "${expected}".`);
      pass.push(performance.now() - start);
    }
    results.push(pass);
  }
  for (const [index, [line]] of steps(0).entries()) {
    if (line !== 'init') row(`${name}, ${line.split(' ')[0]}`, RESOURCES, [results[1][index], results[2][index]]);
  }
}

function converge(_, { env }) {
  const node = (i) => `file.content "f${i}" {
    destination = "out-${i}"
    content     = "{{param \`text\`}} ${i}"
    depends     = [${i > 0 ? `"file.content.f${i >> 1}"` : ''}]\n}`;
  return commands(
    'Converge',
    env,
    (n) => ({ 'main.hcl': `param "text" { default = "a" }\n${lines(n, node)}` }),
    (n) => [
      ['validate main.hcl', 'valid'],
      ['apply main.hcl -auto-approve', `${n} changed`],
      ['plan main.hcl', 'No changes'],
    ],
  );
}

function deployment(_, { env }) {
  const filesOf = (n) => ({
    'main.yaml': 'imports: [{path: all.jinja}]\nresources: [{name: all, type: all.jinja}]',
    'all.jinja': `resources:\n- {name: net, type: compute.v1.network, properties: {autoCreateSubnetworks: false}}
{% for i in range(${n - 1}) %}
- name: rule-{{ i }}
  type: compute.v1.firewall
  properties: {network: $(ref.net.selfLink), sourceRanges: [10.0.0.0/8], allowed: [{IPProtocol: tcp, ports: ["{{ i }}"]}]}
{% endfor %}`,
  });
  return commands('Deployment Manager', env, filesOf, (n) => [
    [`apply main.yaml -deployment=d -project=bench-${n} -auto-approve`, `${n} added`],
    [`plan main.yaml -deployment=d -project=bench-${n}`, 'No changes'],
  ]);
}

async function backends({ startStateServer, startApiServer, startS3Server }, { env, emulator }) {
  const starters = {
    local: async () => ({ settings: () => '' }),
    http: startStateServer,
    async gcs() {
      const headers = { authorization: `Bearer ${emulator.token}` };
      await fetch(`${emulator.url}/storage/v1/b?project=p`, { method: 'POST', headers, body: '{"name":"states"}' });
      return { settings: (name) => `bucket = "states"\nprefix = "${name}"` };
    },
    async kubernetes() {
      const { kubeconfigPath, stop } = await startApiServer();
      return { stop, settings: (name) => `secret_suffix = "${name}"\nconfig_path = "${kubeconfigPath}"` };
    },
    async s3() {
      const { url, bucket, accessKey, secretKey, stop } = await startS3Server();
      const login = `access_key = "${accessKey}"\nsecret_key = "${secretKey}"\nregion = "us-east-1"`;
      const place = `endpoints = { s3 = "${url}" }\nbucket = "${bucket}"\nuse_path_style = true\nuse_lockfile = true`;
      return { stop, settings: (name) => `key = "${name}"\n${login}\n${place}` };
    },
  };
  for (const [type, start] of Object.entries(starters)) {
    const { settings, stop } = await start();
    const filesOf = (n) => ({
      'main.tf': `terraform {\nbackend "${type}" {\n${settings(`of-${n}-items`)}\n}\n}
        resource "terraform_data" "a" {\ncount = ${n}\ninput = "item-\${count.index}"\n}`,
    });
    await commands(`Backend \`${type}\``, env, filesOf, (n) => [
      ['init', 'initialized'],
      ['apply -auto-approve', `${n} added`],
      ['plan', 'No changes'],
    ]).finally(stop);
  }
}

const groups = { functions, parsers, converge, deployment, backends };
const { values } = parseArgs({
  options: { only: { type: 'string', default: Object.keys(groups).join() }, all: { type: 'boolean' } },
});
let emulator;
try {
  const chosen = values.only.split(',').map((name) => groups[name]);
  if (chosen.includes(undefined)) throw new Error(`--only takes ${Object.keys(groups).join()}.`);
  execFileSync(process.execPath, [join(import.meta.dirname, '../packages/cli/bundle.mjs'), scratch]);
  const sources = await loadSources(SOURCES, scratch);
  emulator = await sources.startEmulator();
  // No look-up of a credential leaves this machine.
  const guard = { GCE_METADATA_HOST: new URL(emulator.url).host, AWS_EC2_METADATA_DISABLED: 'true' };
  const env = { PATH: process.env.PATH, HOME: scratch, HTTPS_PROXY: emulator.url, ...guard, ...emulator.env };
  console.log('| Work | N | At N/4 | At N | Growth |\n|---|--:|--:|--:|--:|');
  for (const group of chosen) await group(sources, { env, emulator, all: values.all });
} finally {
  await emulator?.close();
  rmSync(scratch, { recursive: true, force: true });
}
