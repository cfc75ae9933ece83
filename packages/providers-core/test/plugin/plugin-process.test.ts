import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pluginProvider } from '../../src/plugin/index.ts';
import { temporaryFolder } from '../hosts/server.ts';

// Shell scripts stand in for broken plugins. The lab test runs a real one.
test.each([
  ['echo SECRET >&2; echo "panic: oh no" >&2; exit 2', /ended with exit status 2.\n\npanic: oh no$/],
  ['echo hello; exec sleep 60', /did not answer as a provider plugin does/],
  ['echo "1|4|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc|"; exec sleep 60', /protocol 4/],
  ['echo "1|5|unix|$PWD/s|grpc|"; exec sleep 60', /outside its private folder/],
  ['echo "1|5|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc|"; exec sleep 1.5', /dropped its connection/],
])('a plugin that does `%s` is one error, and leaves no folder', async (script, message) => {
  const directory = temporaryFolder();
  const program = join(directory, 'plugin');
  writeFileSync(program, `#!/bin/sh\nprintf %s "$PLUGIN_UNIX_SOCKET_DIR" >folder\n${script}\n`, { mode: 0o755 });
  await expect(pluginProvider({ program })({ directory, env: { PATH: process.env.PATH } })).rejects.toThrow(message);
  expect(existsSync(readFileSync(join(directory, 'folder'), 'utf8'))).toBe(false);
});

test('a missing program is an error', async () => {
  const directory = temporaryFolder();
  await expect(pluginProvider({ program: join(directory, 'none') })({ directory, env: {} })).rejects.toThrow(
    /does not exist/,
  );
});
