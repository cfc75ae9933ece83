import { expect, test } from 'vitest';
import { apply, examine, plan } from '../../src/internal.ts';
import { defineProvider, defineResource, optional, shape } from '../../src/provider/index.ts';
import { Workbench } from './workbench.ts';

const words = (password: string | null | undefined, token: string | undefined) => `with ${password} and ${token}`;
const talkative = defineProvider({
  resources: {
    cloud_login: defineResource({
      schema: { password: optional(shape.string, { sensitive: true }) },
      create({ password }, change) {
        const text = words(password, change.env.API_TOKEN);
        change.progress(text);
        change.part({ name: text, activity: text });
        return {};
      },
      examine: ({ password }, _, { env }) => [
        { status: 'failed', subject: 'Login', detail: words(password, env.API_TOKEN) },
      ],
    }),
  },
});

test('steps, parts and findings hide what the schema calls sensitive, and credentials from the environment', async () => {
  const bench = new Workbench('resource "cloud_login" "a" { password = "hunter2" }');
  const providers = new Map([['hashicorp/cloud', talkative]]);
  const options = { ...(await bench.options()), providers, env: { API_TOKEN: 'swordfish' } };
  const { findings } = await examine(options);
  await apply(await plan(options), options);

  const masked = words('(sensitive value)', '(sensitive value)');
  expect(findings).toMatchObject([{ detail: masked }]);
  expect(bench.events.filter(({ type }) => type !== 'operation')).toMatchObject([
    { type: 'step', line: masked },
    { type: 'part', name: masked, activity: masked },
  ]);
});
