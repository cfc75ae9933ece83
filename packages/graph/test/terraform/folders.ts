import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Writes files into a folder that is removed after the test. A string alone is main.tf. */
export function folderWith(files) {
  const directory = mkdtempSync(join(tmpdir(), 'clusterkit-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  for (const [name, text] of Object.entries(typeof files === 'string' ? { 'main.tf': files } : files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  return directory;
}

export function errorsOf(promise) {
  return promise.then(
    () => [],
    (error) => error.diagnostics ?? Promise.reject(error),
  );
}
