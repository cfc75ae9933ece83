// A stand-in for a plugin, for what no real one at hand does. A script gives the handshake, and this process answers.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http2';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import protobuf from 'protobufjs';
import { onTestFinished } from 'vitest';
import { frame, unframe } from '../../src/grpc/index.ts';
import { declarations, PROCEDURES } from '../../src/plugin/messages.ts';
import { temporaryFolder } from '../hosts/server.ts';

const messages = protobuf.parse(declarations(6), { keepCase: true }).root;
export const CRASH = Symbol('crash');
export const encoded = (name, fields) => messages.lookupType(name).encode(fields).finish();

/** `answers` has a function for each procedure, which gives an Error to fail the call. Any other gets an empty reply. */
export async function standIn(answers) {
  const directory = temporaryFolder();
  const socket = join(directory, 'socket');
  const program = join(directory, 'plugin');
  const script = `#!/bin/sh\necho $$ >pid\nln -s ${socket} "$TMPDIR/s"\necho "1|6|unix|$TMPDIR/s|grpc|"\nwhile [ -e pid ]; do sleep 0.02; done\n`;
  writeFileSync(program, script, { mode: 0o755 });
  const calls: [string, Record<string, any>][] = [];
  const server = createServer(async (request, response) => {
    const procedure = request.url.split('/').at(-1)!;
    if (procedure === 'Shutdown') rmSync(join(directory, 'pid'), { force: true });
    const [name] = PROCEDURES[procedure] ?? [];
    if (!name || name === 'Stop') return;
    const type = messages.lookupType(`${name}Request`);
    const fields = type.toObject(type.decode(unframe(await buffer(request))[0]!), { longs: Number });
    calls.push([procedure, fields]);
    const answer = await answers[procedure]?.(fields);
    if (answer === CRASH) {
      process.kill(Number(readFileSync(join(directory, 'pid'), 'utf8')), 'SIGKILL');
      return request.stream.session!.destroy();
    }
    if (answer instanceof Error)
      return response.writeHead(200, { 'grpc-status': '2', 'grpc-message': encodeURIComponent(answer.message) }).end();
    const reply = encoded(`${name}Reply`, answer ?? {});
    response.addTrailers({ 'grpc-status': '0' });
    response.end(frame(reply));
  });
  await new Promise<void>((resolve) => server.listen(socket, resolve));
  onTestFinished(() => void server.close());
  const asked = (procedure) => calls.flatMap(([name, fields]) => (name === procedure ? [fields] : []));
  return { directory, program, asked, env: { PATH: process.env.PATH } };
}
