// Against a stand-in for the API server that plays a controller too, which the lab's has none of.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { KubernetesClient } from '@clusterkit/providers-core/kubernetes';
import { expect, onTestFinished, test } from 'vitest';
import { issueLeaf, newAuthority } from '../../../test/lab/certificates.ts';
import { drainNode } from '../src/api/drain.ts';

test('a drain ends although each evicted pod has a successor on the same node', async () => {
  const authority = await newAuthority('test');
  const { certificate, key } = await issueLeaf(authority, { commonName: 'api' }, ['127.0.0.1']);
  let evictions = 0;
  const server = createServer({ cert: certificate, key }, ({ url }, response) => {
    if (url.endsWith('/eviction')) evictions++;
    const items = [{ metadata: { name: 'operator-0', uid: `uid-${evictions}` } }];
    response.end(JSON.stringify({ items }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = new KubernetesClient({
    server: `127.0.0.1:${server.address().port}`,
    certificateAuthority: authority.certificate,
  });
  onTestFinished(() => {
    client.close();
    server.close();
  });
  await drainNode(client, 'a', { timeoutMs: 20_000 });
  expect(evictions).toBe(1);
});
