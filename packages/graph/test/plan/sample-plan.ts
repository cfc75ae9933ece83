import * as hcl from '@clusterkit/hcl/internal';
import { parseInstanceAddress, parseSelector } from '../../src/address-syntax.ts';
import type { Plan } from '../../src/plan/index.ts';
import type { BlockSchema } from '../../src/provider/schema.ts';
import { object, PROVIDER, stateOf } from '../state/samples.ts';

const inner: BlockSchema = {
  attributes: new Map([['n', { type: hcl.numberType, optional: true }]]),
  blocks: new Map(),
};
const block: BlockSchema = {
  attributes: new Map([
    ['id', { type: hcl.stringType, computed: true }],
    ['secret', { type: hcl.stringType, optional: true, sensitive: true, copyOf: 'id' }],
    ['nested', { type: hcl.objectType(new Map([['n', hcl.numberType]])), nested: { nesting: 'single', block: inner } }],
  ]),
  blocks: new Map([['rule', { nesting: 'list', block: inner, minItems: 1 }]]),
};
const before = hcl.objectValue([
  ['id', hcl.stringValue('old')],
  ['secret', hcl.withMarks(hcl.stringValue('hunter2'), hcl.SENSITIVE)],
]);
const after = hcl.objectValue([
  ['id', hcl.unknownValue(hcl.stringType, { notNull: true, prefix: 'i-' })],
  ['rule', hcl.listValue(hcl.numberType, [hcl.numberValue(0.1), hcl.numberValue(2n ** 70n)])],
]);
const common = { provider: PROVIDER, before, after: before, replacePaths: [] };

/** What fixtures/format-1.plan holds. */
export const samplePlan: Plan = {
  mode: 'normal',
  changes: [
    {
      ...common,
      address: parseInstanceAddress('module.m["k"].t.a[0]'),
      previousAddress: parseInstanceAddress('t.old'),
      providerKey: 'eu',
      action: 'create-then-delete',
      reason: 'replace_because_cannot_update',
      after,
      replacePaths: [[hcl.attributeStep('rule'), hcl.indexStep(0)]],
      private: 'bnVsbA==',
      importId: 'i-1',
    },
    {
      ...common,
      address: parseInstanceAddress('t.b'),
      deposed: '00000001',
      action: 'delete',
      after: hcl.nullValue(before.type),
    },
  ],
  drift: [{ ...common, address: parseInstanceAddress('t.b'), action: 'no-op' }],
  relevantDrift: ['t.b'],
  outputs: [{ name: 'o', action: 'create', before: hcl.nullValue(), after: hcl.withMarks(after, hcl.SENSITIVE) }],
  checks: [
    { kind: 'var', address: 'var.v', status: 'pass', instances: [{ address: 'var.v', status: 'pass', messages: [] }] },
  ],
  variables: new Map([['v', hcl.setValue(hcl.boolType, [hcl.boolValue(true)])]]),
  priorState: { ...stateOf(object('t.b')), lineage: 'l', serial: 3 },
  schemas: new Map([['managed.t', { version: 0, block, residence: 'local' }]]),
  targets: [parseSelector('module.m["k"]')],
  excludes: [parseSelector('data.t.c')],
  workspace: 'default',
  stateDigest: 'of the state',
  configurationDigest: 'of the configuration',
  timestamp: '2027-01-02T03:04:05Z',
};

export const sampleFiles = new Map([['main.tf', 'resource "t" "b" {}\r\n']]);
