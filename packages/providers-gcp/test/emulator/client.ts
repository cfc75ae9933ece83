import { expect, onTestFinished } from 'vitest';
import { startEmulator, type Emulator, type EmulatorOptions } from '../../src/emulator/index.ts';

export const COMPUTE = 'compute/v1/projects/demo';
export const LINK = 'https://www.googleapis.com/compute/v1/projects/demo';

/** Requests are written as `POST path`. A body that is text is sent as it is. */
export function clientOf({ url, token }: Emulator) {
  async function send(line: string, body?: unknown, headers: Record<string, string> = {}) {
    const [method, path] = line.split(' ');
    const response = await fetch(`${url}/${path}`, {
      method,
      redirect: 'manual',
      headers: { authorization: `Bearer ${token}`, ...headers },
      ...(body !== undefined && { body: typeof body === 'string' ? body : JSON.stringify(body) }),
    });
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: text.startsWith('{') ? JSON.parse(text) : undefined,
    };
  }
  async function ok(...request: Parameters<typeof send>) {
    const { status, body, text } = await send(...request);
    expect(status, text).toBeLessThan(300);
    return body;
  }
  /** The status, reason and message of a refusal. */
  async function refusal(...request: Parameters<typeof send>) {
    const { status, body } = await send(...request);
    return `${status} ${body?.error?.errors[0].reason}: ${body?.error?.message}`;
  }
  return { send, ok, refusal };
}

/** An emulator for one test, whose clock moves only by `advance`. */
export async function cloud(options: EmulatorOptions = {}) {
  let time = Date.UTC(2026, 0, 1);
  const emulator = await startEmulator({ now: () => time, ...options });
  onTestFinished(() => emulator.close());
  return { emulator, ...clientOf(emulator), advance: (ms: number) => void (time += ms) };
}
