import { appendFileSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { apply, loadTerraform, localStore, plan } from '@clusterkit/graph';
import { expect, test, vi } from 'vitest';
import { pluginProvider, residenceOf } from '../../src/plugin/index.ts';
import { CRASH, encoded, standIn } from './stand-in.ts';

const text = Buffer.from('"string"');
const json = (data) => ({ json: Buffer.from(JSON.stringify(data)) });
const entries = (name, fields) => [{ name: 'demo_thing', content: encoded(name, fields) }];
const thing = entries('Schema', { block: { attributes: [{ name: 'name', type: text, optional: true }] } });
const identities = (version) => ({
  identities: entries('IdentitySchema', { version, members: [{ name: 'id', type: text }] }),
});
const basics = {
  GetProviderSchema: () => ({ managed: thing, ephemeral: thing, offers: { planDelete: true, schemaOptional: true } }),
  UpgradeResourceState: ({ stored }) => ({ value: stored }),
  ReadResource: ({ current, identity }) => ({ value: current, identity }),
  PlanResourceChange: ({ proposed }) => ({ value: proposed }),
  ApplyResourceChange: ({ planned }) => ({ value: planned }),
};

async function setUp(changes = {}, main = 'resource "demo_thing" "a" { name = "a" }') {
  const answers = { ...basics, ...changes };
  const plugin = await standIn(answers);
  const { directory, program, env } = plugin;
  const warnings: string[] = [];
  const options = {
    configuration: await loadTerraform({ directory, files: new Map([['main.tf', main]]) }),
    providers: new Map([['hashicorp/demo', pluginProvider({ program })]]),
    store: localStore(join(directory, 'terraform.tfstate')),
    env,
    onEvent: (event) => event.type === 'warning' && warnings.push(event.diagnostic.summary),
  };
  const run = async (more = {}) => apply(await plan({ ...options, ...more }), options);
  return { ...plugin, answers, options, warnings, run };
}

test('a delete is planned: the plugin may warn, refuse, and leave bytes for the apply', async () => {
  const { run, answers, asked, warnings } = await setUp();
  await run();
  const planning =
    (severity) =>
    ({ proposed }) => ({ value: proposed, private: Buffer.from('plan'), problems: [{ severity, summary: 'Stays' }] });
  answers.PlanResourceChange = planning(1);
  await expect(run({ mode: 'destroy' })).rejects.toThrow('Stays');
  answers.PlanResourceChange = planning(2);
  expect(await run({ mode: 'destroy' })).toMatchObject({ destroyed: 1 });
  expect([warnings, String(asked('ApplyResourceChange').at(-1)!.private)]).toEqual([['Stays'], 'plan']);
});

test('an identity is stored, upgraded and given back', async () => {
  const { run, answers, asked } = await setUp({
    GetResourceIdentitySchemas: () => identities(0),
    ApplyResourceChange: ({ planned }) => ({ value: planned, identity: { value: json({ id: 'old' }) } }),
    UpgradeResourceIdentity: () => ({ identity: { value: json({ id: 'new' }) } }),
  });
  const stored = async () => (await run()).state.objects.get('demo_thing.a')!.foreign!.instance;
  expect(await stored()).toEqual({ identity_schema_version: 0, identity: { id: 'old' } });
  Object.assign(answers, { GetResourceIdentitySchemas: () => identities(1) });
  expect(await stored()).toEqual({ identity_schema_version: 1, identity: { id: 'new' } });
  await run({ mode: 'destroy' });
  expect(asked('UpgradeResourceIdentity').map(({ stored: { json: bytes } }) => String(bytes))).toEqual([
    '{"id":"old"}',
  ]);
  for (const procedure of ['PlanResourceChange', 'ApplyResourceChange'])
    expect(String(asked(procedure).at(-1)!.identity.value.msgpack)).toContain('new');
});

test('an ephemeral resource is renewed while the run lasts, with the newest bytes', async () => {
  const lease = (bytes) => ({ private: Buffer.from(bytes), renewAt: { seconds: 1 } });
  const { options, asked } = await setUp(
    {
      OpenEphemeralResource: ({ config }) => ({ value: config, ...lease('0') }),
      RenewEphemeralResource: ({ private: bytes }) =>
        String(bytes) === '0' ? lease('1') : { private: Buffer.from('2') },
      async PlanResourceChange({ proposed }) {
        await vi.waitFor(() => expect(asked('RenewEphemeralResource')).toHaveLength(2), 20_000);
        return { value: proposed };
      },
    },
    'ephemeral "demo_thing" "a" {}\nresource "demo_thing" "a" { depends_on = [ephemeral.demo_thing.a] }',
  );
  await plan(options);
  expect(asked('CloseEphemeralResource').map((fields) => String(fields.private))).toEqual(['2']);
});

test('after a crash in a create, the next plan says that the object may exist', async () => {
  const { run, options, warnings } = await setUp({ ApplyResourceChange: () => CRASH });
  await expect(run()).rejects.toThrow('Provider crashed');
  await plan(options);
  expect(warnings).toContain('Object may exist outside the state');
});

test('a schema is asked for again only when the program or the cache has changed', async () => {
  const { directory, program, env, asked } = await standIn(basics);
  const cacheDirectory = join(directory, 'cache');
  const timesAsked = async () => {
    const provider = await pluginProvider({ program, cacheDirectory })({ directory, env, allowsVersion: () => true });
    expect([...provider.schema('managed', 'demo_thing')!.block.attributes.keys()]).toEqual(['name']);
    await provider.close();
    return asked('GetProviderSchema').length;
  };
  expect([await timesAsked(), await timesAsked()]).toEqual([1, 1]);
  const schemas = join(cacheDirectory, 'plugin-schemas');
  truncateSync(join(schemas, readdirSync(schemas)[0]!), 20);
  expect(await timesAsked()).toBe(2);
  appendFileSync(program, '\n');
  expect(await timesAsked()).toBe(3);
});

test('only well-known providers are taken to have no machines', () => {
  const sources = ['hashicorp/tls', 'hashicorp/archive', 'hashicorp/aws', 'example/random'];
  expect(sources.map(residenceOf)).toEqual(['state', 'local', undefined, undefined]);
});

test.each([
  ['PlanResourceChange', 'a problem'],
  ['ApplyResourceChange', 'a problem'],
  ['ApplyResourceChange', 'a failed call'],
])('a secret that a plugin repeats is masked: %s, in %s', async (procedure, form) => {
  const said = `said MARKER-secret and ${btoa('MARKER-secret')}`;
  const problems = [1, 2].map((severity) => ({ severity, summary: said, detail: said }));
  const { options } = await setUp(
    { [procedure]: () => (form === 'a problem' ? { problems } : new Error(said)) },
    'resource "demo_thing" "a" { name = sensitive(join("-", [upper("marker"), "secret"])) }',
  );
  const events = [];
  const watched = { ...options, onEvent: (event) => events.push(event) };
  const error = await plan(watched)
    .then((planned) => apply(planned, watched))
    .catch((thrown) => thrown);
  const warnings = events.filter(({ type }) => type === 'warning');
  const shown = inspect([error, events], { depth: null });
  expect(inspect(error.diagnostics)).toContain('said (sensitive value) and (sensitive value)');
  expect(warnings).toHaveLength(form === 'a problem' ? 1 : 0);
  expect(shown).not.toMatch(new RegExp(`MARKER|${btoa('MARKER')}`));
});
