import { createHash, X509Certificate } from 'node:crypto';
import { readFileSync, statSync, symlinkSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { parseKubeconfig } from '@clusterkit/providers-core/kubernetes';
import { beforeAll, expect, test } from 'vitest';
import { project } from '../../../test/cli.ts';
import { rotationFault } from '../src/credentials/authorities.ts';
import {
  adminCredential,
  generateAuthorities,
  generateCertificates,
  generateRoot,
  generateServiceKey,
} from '../src/internal.ts';
import { mergeIntoKubeconfig, pinnedToken, renderKubeconfig } from '../src/internal.ts';
import { tokenMatches } from '../src/lifecycle/restore.ts';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
let root, files;

beforeAll(async () => {
  root = await generateRoot();
  files = await generateCertificates(root);
});

test("a token pins a bundle's root, and a lone certificate's exact bytes", () => {
  const rootHash = sha256(new X509Certificate(root.certificate).raw);
  expect(pinnedToken('server', 'pw', files.get('server-ca.crt'))).toBe(`K10${rootHash}::server:pw`);
  const lone = `${root.certificate}\n`;
  expect(pinnedToken('agent', 'pw', lone)).toBe(`K10${sha256(lone)}::node:pw`);
});

test('a rotation must keep the root and the signing key', async () => {
  expect(rotationFault(files, await generateAuthorities(root))).toBeUndefined();
  expect(rotationFault(files, await generateAuthorities(await generateRoot()))).toMatch(/does not chain/);
  const key = await generateServiceKey();
  expect(rotationFault(files, new Map([['service.key', key + files.get('service.key')]]))).toBeUndefined();
  expect(rotationFault(files, new Map([['service.key', key]]))).toMatch(/no longer lists/);
});

async function kubeconfigOf(authorities, endpoint = 'https://a.invalid:6443') {
  return renderKubeconfig({ files: authorities, endpoint, name: 'k3s', ...(await adminCredential(authorities)) });
}

test("a merge updates this cluster's entries, and leaves other clusters of the same name or root", async () => {
  const other = await kubeconfigOf(await generateAuthorities(await generateRoot()));
  const folder = project({ real: other });
  const path = join(folder, 'config');
  symlinkSync('real', path);
  expect(await mergeIntoKubeconfig(path, await kubeconfigOf(files))).toBe('k3s-2');
  const rotated = await generateAuthorities(root);
  expect(await mergeIntoKubeconfig(path, await kubeconfigOf(rotated))).toBe('k3s-2');
  expect(await mergeIntoKubeconfig(path, await kubeconfigOf(rotated, 'https://b.invalid:6443'))).toBe('k3s-2');
  const sibling = await kubeconfigOf(await generateAuthorities(root), 'https://c.invalid:6443');
  expect(await mergeIntoKubeconfig(path, sibling)).toBe('k3s-3');

  const [before, after] = [await parseKubeconfig(other), await parseKubeconfig(readFileSync(path, 'utf8'))];
  expect(after.clusters).toMatchObject([
    before.clusters[0],
    { cluster: { server: 'https://b.invalid:6443' } },
    { name: 'k3s-3' },
  ]);
  expect([after.users[0], after['current-context']]).toEqual([before.users[0], 'k3s']);
  expect([lstatSync(path).isSymbolicLink(), statSync(path).mode & 0o777]).toEqual([true, 0o600]);
});

test('a file that is no kubeconfig is left alone', async () => {
  const path = join(project({ config: 'clusters: 3\n' }), 'config');
  await expect(mergeIntoKubeconfig(path, await kubeconfigOf(files))).rejects.toThrow(/not a kubeconfig/);
  expect(readFileSync(path, 'utf8')).toBe('clusters: 3\n');
});

test("a snapshot's token is recognised, also where its key spans two reads", async () => {
  const folder = project({ snapshot: `${'\0'.repeat(65_530)}/bootstrap/${sha256('pw').slice(0, 12)}`, zipped: 'PK' });
  const cases = [
    ['snapshot', 'pw'],
    ['snapshot', 'other'],
    ['zipped', 'pw'],
  ];
  expect(await Promise.all(cases.map(([name, password]) => tokenMatches(join(folder, name), password)))).toEqual([
    true,
    false,
    undefined,
  ]);
});
