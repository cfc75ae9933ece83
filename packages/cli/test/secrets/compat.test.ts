import { expect, test } from 'vitest';
import { scene } from '../deployment-manager/scene.ts';
import { MARKER, useEcho } from './sweep.ts';

const echo = useEcho();

test('a Converge param or variable that is named like a secret, in files, scripts, lookups and cases', async () => {
  const main = `param "db_password" {}
    file.content "a" { destination = "a", content = "{{param \`db_password\`}} {{env \`API_TOKEN\`}}" }
    task.query "q" { query = "cat a", depends = ["file.content.a"], env { A = "{{param \`db_password\`}}" } }
    module "inner.hcl" "m" { params { text = "{{lookup \`task.query.q.status.stdout\`}}" } }
    switch "s" {
      case "eq \`{{param \`db_password\`}}\` \`${MARKER}-bad\`" "bad" {
        task "t" { check = "echo {{param \`db_password\`}}; false", apply = "echo {{param \`db_password\`}} >&2; false" }
      }
    }`;
  const inner = 'param "text" {}\nfile.content "b" { destination = "b", content = "{{param `text`}}" }';
  const { ok, fails, read } = echo.sweep({ 'main.hcl': main, 'inner.hcl': inner }, { API_TOKEN: 'Hush7-env' });
  await ok(`apply -auto-approve -p db_password=${MARKER} main.hcl`);
  expect(read('b')).toBe(`${MARKER} Hush7-env`);
  expect(await ok('plan -p db_password=another main.hcl')).toContain('1 to change');
  for (const flag of ['', ' -json'])
    expect(await fails(`apply -auto-approve${flag} -p db_password=${MARKER}-bad main.hcl`)).toContain('script failed');
});

test("Converge's file.fetch with a login", async () => {
  const main = `file.fetch "a" { source = "http://me:${MARKER}@ECHO/a", destination = "a" }`;
  expect(await echo.sweep({ 'main.hcl': main }).fails('apply -auto-approve main.hcl')).toContain('400');
  expect(echo.heardMarker()).toBe(true);
});

test("a template's property that is named like a secret, wherever the template puts it", async () => {
  const template = `resources:
- name: a
  type: compute.v1.network
  properties: { description: "login {{ properties.rootPassword }}", autoCreateSubnetworks: false }
- name: b
  type: compute.v1.network
  properties: { description: $(ref.a.description), autoCreateSubnetworks: false }
outputs:
- { name: login, value: "root {{ properties.rootPassword }}" }
`;
  const { env } = await scene();
  const { ok, fails, reveal } = echo.sweep(
    { 'a.jinja': template, 'a.jinja.schema': 'outputs: { login: { type: string } }' },
    env,
  );
  const named = 'a.jinja -deployment=d -project=p';
  const given = `${named} -properties=rootPassword:${MARKER}`;
  expect(await ok(`plan -out=p ${given}`)).toContain('description = (sensitive value)');
  for (const line of ['show p', 'apply p', `plan -detailed-exitcode ${given}`, `output ${named}`]) await ok(line);
  expect(await reveal(`output -raw ${named} login`)).toBe(`root ${MARKER}`);
  expect(await fails(`plan ${named} -properties=rootPassword:[${MARKER}`)).toContain('not valid YAML');
  await ok(`destroy -auto-approve ${given}`);
});
