import { createHash, randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { download, extract, hashFile } from '../src/index.ts';
import { loopbackIdentity, scratch, serve, tarGz } from './fixtures.ts';

const MIB = 1 << 20;
const MOST_GROWTH = 8 * MIB;
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Growth counts from the lowest point, since the garbage of earlier tests may go at any time. */
function bufferGauge() {
  let lowest = Infinity;
  const gauge = {
    growth: 0,
    sample: () => {
      const now = process.memoryUsage().arrayBuffers;
      lowest = Math.min(lowest, now);
      gauge.growth = Math.max(gauge.growth, now - lowest);
      return true;
    },
  };
  return gauge;
}

test.each(['http', 'https'])('%s downloads leave no spent buffers behind', async (scheme) => {
  const content = randomBytes(24 * MIB);
  const identity = scheme === 'https' ? loopbackIdentity() : undefined;
  const { url } = await serve((_, response, count) => {
    // The second answer has no length, and so comes in chunked encoding.
    if (count === 2) response.write(content.subarray(0, 70_000));
    response.end(content.subarray(count === 2 ? 70_000 : 0));
  }, identity);
  const env = { SSL_CERT_FILE: join(scratch(), 'trusted.pem') };
  writeFileSync(env.SSL_CERT_FILE, identity?.cert ?? '');
  for (let count = 0; count < 2; count++) {
    const gauge = bufferGauge();
    const { path } = await download({ url, env, retries: 0, cacheDirectory: scratch(), onProgress: gauge.sample });
    expect((await hashFile(path)).sha256).toBe(sha256(content));
    expect(gauge.growth).toBeLessThan(MOST_GROWTH);
  }
});

test('unpacking and hashing leave no spent buffers behind', async () => {
  // Some inflate to many buffers and some to less than one, and none ends where a buffer does.
  const entries = Array.from({ length: 24 }, (_, index) => ({
    name: `file${index}`,
    text: index % 3 ? randomBytes(MIB + index * 1001) : Buffer.alloc(MIB + 512 * index, index),
  }));
  const [archive, destination] = [join(scratch(), 'archive'), join(scratch(), 'out')];
  writeFileSync(archive, await tarGz(entries));
  const gauge = bufferGauge();
  await extract({ archive, destination, format: 'tar.gz', include: gauge.sample });
  for (const { name, text } of entries) {
    expect((await hashFile(join(destination, name))).sha256).toBe(sha256(text));
    gauge.sample();
  }
  expect(gauge.growth).toBeLessThan(MOST_GROWTH);
});
