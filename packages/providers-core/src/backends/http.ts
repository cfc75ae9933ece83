import { hash } from 'node:crypto';
import { defineConfigurable, needed, optional, parseLockHolder, shape } from '@clusterkit/graph/internal/provider';
import type {
  BackendClient,
  BackendLocks,
  Configurable,
  Inputs,
  Surroundings,
} from '@clusterkit/graph/internal/provider';
import { basicAuthorization } from '../base64.ts';
import { httpUrl, sender, shownUrl, type Answer } from './sender.ts';

const text = optional(shape.string);
const count = optional(shape.range(0));
const schema = {
  address: text,
  update_method: text,
  lock_address: text,
  lock_method: text,
  unlock_address: text,
  unlock_method: text,
  username: text,
  password: text,
  headers: optional(shape.map(shape.string)),
  skip_cert_verification: optional(shape.bool),
  retry_max: count,
  retry_wait_min: count,
  retry_wait_max: count,
  client_ca_certificate_pem: text,
  client_certificate_pem: text,
  client_private_key_pem: text,
};

type Settings = Inputs<typeof schema>;
/** An argument, or else its TF_HTTP_ variable. */
type Setting = (name: Exclude<keyof Settings, 'headers' | 'skip_cert_verification'>) => string | undefined;
/** Throws unless the answer has one of the expected statuses. */
type Call = (method: string, url: URL, expected: readonly number[], body?: Uint8Array) => Promise<Answer>;

const LOCKED = [409, 423];

function commonHeaders({ headers }: Settings, setting: Setting): Record<string, string> {
  const all = new Map(Array.from(headers ?? [], ([name, value]) => [name.toLowerCase(), value]));
  const user = setting('username');
  for (const [name, value] of all) {
    if (!/^[\w-]+$/.test(name) || !/^[\t -~]+$/.test(value))
      throw new Error(`The header ${JSON.stringify(name)} needs a plain name and a value of printable ASCII.`);
    if (name === 'content-type' || name === 'content-md5' || (name === 'authorization' && user))
      throw new Error(`The header "${name}" is set by the backend. Remove it from "headers".`);
  }
  if (user) all.set('authorization', basicAuthorization(user, setting('password')));
  return Object.fromEntries(all);
}

function caller(settings: Settings, setting: Setting, env: Surroundings['env']): Call {
  const number = (name: Parameters<Setting>[0], fallback: number): number => {
    const given = setting(name) ?? String(fallback);
    if (/^\d+$/.test(given)) return Number(given);
    throw new Error(`"${name}" must be a whole number.`);
  };
  const [certificate, key] = [setting('client_certificate_pem'), setting('client_private_key_pem')];
  if (!certificate !== !key)
    throw new Error('Set both "client_certificate_pem" and "client_private_key_pem", or neither.');
  const common = commonHeaders(settings, setting);
  const send = sender({
    env,
    tls: {
      certificate,
      key,
      certificateAuthority: setting('client_ca_certificate_pem'),
      rejectUnauthorized: !settings.skip_cert_verification,
    },
    retries: number('retry_max', 2),
    pauses: [number('retry_wait_min', 1) * 1000, number('retry_wait_max', 30) * 1000],
    followRedirect: true,
  });
  return async (method, url, expected, body) => {
    const content = body && { 'content-type': 'application/json', 'content-md5': hash('md5', body, 'base64') };
    const answer = await send({ method, url, headers: { ...common, ...content }, body });
    if (expected.includes(answer.status)) return answer;
    const remedy = answer.status === 401 || answer.status === 403 ? ' Check the username and password.' : '';
    throw new Error(`${method} ${shownUrl(url)} answered with status ${answer.status}.${remedy}`);
  };
}

function locksOf(setting: Setting, call: Call): BackendLocks | undefined {
  const [lockUrl, unlockUrl] = (['lock_address', 'unlock_address'] as const).map((name) => {
    const address = setting(name);
    return address === undefined ? undefined : httpUrl(name, address);
  });
  if (!lockUrl) return undefined;
  return {
    async acquire(_, info) {
      const body = Buffer.from(JSON.stringify(info));
      const answer = await call(setting('lock_method') ?? 'LOCK', lockUrl, [200, ...LOCKED], body);
      return answer.status === 200 ? info.ID : parseLockHolder(answer.body.toString());
    },
    async release(_, id, info) {
      const body = Buffer.from(JSON.stringify({ ...info, ID: id }));
      if (unlockUrl) await call(setting('unlock_method') ?? 'UNLOCK', unlockUrl, [200], body);
    },
  };
}

/** Whether someone has already built on what was written. Taking their version for ours would overwrite it next time. */
function isLater(found: Uint8Array, written: Uint8Array): boolean {
  if (Buffer.compare(found, written) === 0) return false;
  const serialOf = (bytes: Uint8Array): number =>
    (JSON.parse(new TextDecoder().decode(bytes)) as { serial: number }).serial;
  try {
    return serialOf(found) > serialOf(written);
  } catch {
    // The parser's message would quote the state.
    return true;
  }
}

function open(settings: Settings, { env }: Surroundings): BackendClient {
  const setting: Setting = (name) => String(settings[name] ?? env[`TF_HTTP_${name.toUpperCase()}`] ?? '') || undefined;
  const url = httpUrl('address', needed('address', setting('address')));
  const call = caller(settings, setting, env);
  const get: BackendClient['get'] = async () => {
    const { status, body } = await call('GET', url, [200, 204, 404]);
    return status === 200 && body.length > 0 ? { bytes: body, version: hash('sha256', body) } : undefined;
  };
  return {
    place: () => shownUrl(url),
    get,
    // The protocol has no conditional write, so the state is read again just before.
    async put(workspace, bytes, { version, lockId }) {
      if ((await get(workspace))?.version !== version) return 'changed';
      const target = new URL(url);
      if (lockId) target.searchParams.set('ID', lockId);
      const expected = [200, 201, 204, ...(lockId ? LOCKED : [])];
      const { status } = await call(setting('update_method') ?? 'POST', target, expected, bytes);
      if (LOCKED.includes(status)) return 'lock-lost';
      // A server may hand back other bytes than it was given, such as the same JSON in another layout.
      const found = await get(workspace);
      return found && isLater(found.bytes, bytes) ? 'changed' : { version: found?.version ?? '' };
    },
    locks: locksOf(setting, call),
  };
}

export const backend: Configurable<BackendClient> = defineConfigurable({ schema, open });
