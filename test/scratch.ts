// Global setup: one private folder for each run, so that runs at the same time do not meet.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    scratch: string;
  }
}

export default function setup(project: TestProject): () => void {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'clusterkit-test-')));
  project.provide('scratch', folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
