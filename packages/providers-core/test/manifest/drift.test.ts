import { fromNative, toNative } from '@clusterkit/hcl';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { observedManifest } from '../../src/manifest/drift.ts';
import { unmet } from '../../src/manifest/readiness.ts';

test.each([
  ['a changed field', { a: 1, b: 2 }, { a: 3, b: 2, c: 4 }, { a: 3, b: 2 }],
  ['a removed field', { a: { b: 1 } }, {}, { a: {} }],
  [
    'an item',
    { a: [{ b: 1 }, { b: 2 }] },
    {
      a: [
        { b: 1, c: 0 },
        { b: 3, c: 0 },
      ],
    },
    { a: [{ b: 1 }, { b: 3 }] },
  ],
  ['a longer list', { a: [1] }, { a: [1, 2] }, { a: [1, 2] }],
  ['a computed field', { free: 1, a: null }, { free: 2, a: 1 }, { free: 1, a: null }],
  [
    'a secret',
    { apiVersion: 'v1', kind: 'Secret', data: { a: 'YQ==' } },
    { apiVersion: 'v1', kind: 'Secret', data: { a: 'Yg==' } },
    { apiVersion: 'v1', kind: 'Secret', data: {} },
  ],
])('%s', (_name, written, live, expected) => {
  const manifest = fromNative(written);
  expect(toNative(observedManifest(manifest, manifest, fromNative(live), [['free']]))).toEqual(expected);
});

test('there is no drift where applying would change nothing', () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.jsonValue(), (written, live) => {
      const manifest = fromNative({ spec: written });
      expect(observedManifest(manifest, fromNative({ spec: live, at: 1 }), fromNative({ spec: live, at: 2 }), [])).toBe(
        manifest,
      );
    }),
    { seed: 1 },
  );
});

test.each([
  ['Deployment', { updatedReplicas: 1 }, '1 of 2 pods are updated'],
  ['Deployment', { updatedReplicas: 2, replicas: 3 }, 'old pods are still running'],
  ['Deployment', { updatedReplicas: 2, replicas: 2, availableReplicas: 2 }, undefined],
  ['StatefulSet', { readyReplicas: 1, updatedReplicas: 2 }, '1 of 2 pods are ready'],
  ['DaemonSet', { desiredNumberScheduled: 3, updatedNumberScheduled: 3 }, '0 of 3 pods are available'],
])('the rollout of a %s with %j', async (kind, status, expected) => {
  expect(await unmet({ rollout: true }, fromNative({ kind, spec: { replicas: 2 }, status }))).toBe(expected);
});
