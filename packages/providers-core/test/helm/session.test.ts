// With a stand-in for helm that only tells its version. The lab shows that real helm logs in by the token file.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { Helm } from '../../src/helm/session.ts';

test('the token that helm reads is renewed while it runs', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const directory = project({ helm: '#!/bin/sh\necho v4.0.0\n' });
  chmodSync(join(directory, 'helm'), 0o755);
  let current = 'second';
  const tokenRenewals = new Map([['first', async () => current]]);
  const settings = { kubernetes: { host: 'cluster.invalid', token: 'first' } };
  const helm = new Helm(settings, { directory, env: { PATH: directory }, tokenRenewals });
  await helm.session({}, new AbortController().signal, [], async ({ env }) => {
    const [{ user }] = JSON.parse(readFileSync(env.KUBECONFIG, 'utf8')).users;
    expect([Object.keys(user), readFileSync(user.tokenFile, 'utf8')]).toEqual([['tokenFile'], 'second']);
    current = 'third';
    vi.advanceTimersByTime(30_000);
    await vi.waitFor(() => expect(readFileSync(user.tokenFile, 'utf8')).toBe('third'), { timeout: 30_000 });
  });
  expect(vi.getTimerCount()).toBe(0);
});
