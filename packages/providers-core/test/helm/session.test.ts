// With a stand-in for helm that only tells its version. The lab shows that real helm logs in by the token file.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { project } from '../../../../test/cli.ts';
import { Helm } from '../../src/helm/session.ts';

test('a failure of helm shows no secret, in any spelling, and no part of a longer one', async () => {
  const said = `pass pass-marker a,marker ${btoa('pass-marker!')} {"a":"\\"marker"}`;
  const directory = project({ helm: `#!/bin/sh\necho v4.0.0\necho '${said}' >&2\n[ "$1" = version ]\n` });
  chmodSync(join(directory, 'helm'), 0o755);
  const helm = new Helm({ kubernetes: { host: 'cluster.invalid' } }, { directory, env: { PATH: directory } });
  const secrets = ['pass', 'pass-marker', 'pass-marker!', 'a\\,marker', '"marker', null];
  const failing = helm.session({}, new AbortController().signal, secrets, (session) => session.run(['install']));
  await expect(failing).rejects.toThrow('helm install failed:\nX X X X {"a":"X"}'.replaceAll('X', '(sensitive value)'));
});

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
