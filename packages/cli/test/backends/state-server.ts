// A server for the http backend, as its protocol is documented. It stands in for GitLab and the like.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export async function startStateServer() {
  const states = new Map<string, string>();
  const locks = new Map<string, string>();
  const switches = { refusesWrites: false, losesAnswers: 0, overtakes: false };
  function answer(method: string, { pathname, searchParams }: URL, body: string): [number, string?] {
    const path = pathname + (searchParams.get('name') ?? '');
    const lock = locks.get(path);
    const holder = lock && JSON.parse(lock).ID;
    if (method === 'GET') return states.has(path) ? [200, states.get(path)] : [404];
    if (method === 'LOCK') {
      if (lock) return [423, lock];
      locks.set(path, body);
    } else if (method === 'UNLOCK') {
      if (lock && holder !== JSON.parse(body).ID) return [409, lock];
      locks.delete(path);
    } else {
      if (switches.refusesWrites) return [503];
      if ((searchParams.get('ID') ?? holder) !== holder) return [409];
      // As if another run had read this write, and stored its own at once.
      states.set(path, switches.overtakes ? body.replace(/(?<="serial": ?)\d+/, '99') : body);
    }
    return [200];
  }
  const server = createServer(async (request, response) => {
    const [status, body] = answer(request.method!, new URL(request.url!, 'http://127.0.0.1'), await text(request));
    if (request.method !== 'GET' && switches.losesAnswers-- > 0) response.destroy();
    else response.writeHead(status).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    states,
    locks,
    switches,
    settings: (name: string) =>
      ['address', 'lock_address', 'unlock_address'].map((key) => `${key} = "${url}/${name}"\n`).join('') +
      'retry_wait_min = 0\n',
    stop: async () => server.close().closeAllConnections(),
  };
}
