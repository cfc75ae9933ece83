// Runs commands in a folder and looks for a marker in all that they print, and in every file that others may read.
import { once } from 'node:events';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect } from 'vitest';
import { runInProcess } from '../../../../test/cli.ts';
import { issueLeaf, newAuthority } from '../../../../test/lab/certificates.ts';
import { folderAt, type Env } from '../backends/folder.ts';

const { certificate, key } = await issueLeaf(await newAuthority('test'), { commonName: 'echo' }, ['127.0.0.1']);

export const MARKER = 'Hush7marker9Q';

/** Also as Basic authentication and base64encode carry it. */
const SPELLINGS = new RegExp(
  ['hush7', ...[0, 1, 2].map((lead) => btoa('x'.repeat(lead) + MARKER).slice(4, 16))].join('|'),
  'i',
);

/** Refuses every request but `/ok` and quotes it in full, in the error formats of Google, Kubernetes and S3. */
export function useEcho() {
  const heard: string[] = [];
  const answer: RequestListener = async (request, response) => {
    const { url = '', headers } = request;
    const message = `echo: ${url} ${Object.values(headers).join(' ')} ${await text(request)}`;
    heard.push(message);
    const json = JSON.stringify({ kind: 'Status', message, error: { message } });
    if (url.startsWith('/ok')) response.end('ok');
    else response.writeHead(400).end(headers['x-amz-date'] ? `<Code>No</Code><Message>${message}</Message>` : json);
  };
  const servers = [createServer(answer), createTlsServer({ cert: certificate, key }, answer)];
  beforeAll(() => Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening'))));
  beforeEach(() => void heard.splice(0));
  afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));
  const hosts = () => servers.map((server) => `127.0.0.1:${(server.address() as AddressInfo).port}`);
  return {
    sweep: (files: Record<string, string>, env?: Env) => sweepOf(hosts(), files, env),
    /** Each takes the requests that have come since either was last asked. */
    heard: () => heard.splice(0).join('\n'),
    heardMarker: () => SPELLINGS.test(heard.splice(0).join()),
  };
}

/** `ECHO` in a file, a variable or a command stands for the server's host. */
function sweepOf([host, tlsHost]: string[], files: Record<string, string>, given: Env = {}) {
  const filled = (texts) =>
    JSON.parse(JSON.stringify(texts).replaceAll('https://ECHO', `https://${tlsHost}`).replaceAll('ECHO', host));
  const { cwd, env, read } = folderAt(`http://${host}`, filled(files), { CLUSTERKIT_DEBUG: '1', ...filled(given) });
  const readableWithMarker = (name: string) => {
    const status = lstatSync(join(cwd, name));
    return status.isFile() && status.mode & 0o044 && SPELLINGS.test(readFileSync(join(cwd, name), 'utf8'));
  };
  const reveal = async (line: string, input?: string, expectedCode = 0) => {
    const { code, stdout, stderr } = await runInProcess(filled(line).split(' '), { cwd, env, input });
    expect(code, `${line}\n${stdout}${stderr}`).toBe(expectedCode);
    return stdout + stderr;
  };
  const run = (expectedCode: number) => async (line: string, input?: string) => {
    const printed = await reveal(line, input, expectedCode);
    expect(printed, line).not.toMatch(SPELLINGS);
    const written = readdirSync(cwd, { recursive: true, encoding: 'utf8' }).filter((name) => !(name in files));
    expect(written.filter(readableWithMarker), line).toEqual([]);
    return printed.replace(/\s+/g, ' ');
  };
  return { cwd, ok: run(0), fails: run(1), reveal, read };
}
