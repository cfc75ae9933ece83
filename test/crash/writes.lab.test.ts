// The whole command line on the emulator, stopped at every write of its journal and state. Converge writes neither.
import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { realDisk } from '../../packages/graph/src/state/disk.ts';
import { project } from '../cli.ts';
import { SEED, seededRandom, stoppingDisk } from './points.ts';
import { deploymentCloud, reach, terraformCloud, type Stage } from './scenes.ts';

function copyOf(folder: string): string {
  const copy = project();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** All that a rerun goes by. */
function lastingText(folder: string): string {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  const lasting = paths.filter((path) => /\.(tfstate|journal|jsonl)$/.test(path) && statSync(path).isFile());
  return lasting.map((path) => readFileSync(path, 'utf8')).join('\0');
}

test.each([
  ['Terraform', terraformCloud],
  ['Deployment Manager', deploymentCloud],
])('%s: stopped at any write, a rerun converges and a destroy leaves nothing', async (_, open) => {
  const sceneIn = (cwd: string) => open({ cwd, file: join(cwd, 'cloud.jsonl'), small: true });
  const random = seededRandom(SEED);
  const original = { ...realDisk };
  onTestFinished(() => void Object.assign(realDisk, original));
  let stop = () => {};
  Object.assign(
    realDisk,
    stoppingDisk(original, random, () => stop()),
  );

  const scene = await sceneIn(project());
  for (const stage of [1, 2, 0] as Stage[]) {
    const moments = new Map<string, string>();
    stop = () => {
      const text = lastingText(scene.cwd);
      if (!moments.has(text)) moments.set(text, copyOf(scene.cwd));
    };
    await reach(scene, stage);
    stop = () => {};
    expect(moments.size).toBeGreaterThan(5);
    for (const folder of moments.values()) {
      const rerun = await sceneIn(folder);
      // A destroy straight after the crash has only the journal to go by.
      if (stage > 0 && random() < 0.5) await reach(rerun, stage);
      await reach(rerun, 0);
      await rerun.emulator.close();
    }
  }
});
