// Real `kill -9`s at seeded moments. KILLS sets how many each scene gets, and CRASH_SEED which.
import { readdirSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { SEED, seededRandom } from './points.ts';
import { reach, type Scene, type Stage } from './scenes.ts';

export const killCount = (sample: number): number => Number(process.env.KILLS ?? sample);

function processesIn(folder: string): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d/.test(pid) && readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });
}

/**
 * Goes round the stages until `count` runs have been killed. After a kill it kills again, converges or destroys.
 * `guessMs` is about how long a run takes from its first output; a run that ends too soon corrects it, and is not counted.
 */
export async function killRepeatedly(name: string, scene: Scene, count: number, guessMs: number, destroys = true) {
  const random = seededRandom(SEED);
  const spans = [guessMs, guessMs, guessMs];
  const kills = [0, 0, 0];
  let midway = 0;
  let stage: Stage = 1;
  for (let done = 0; done < count;) {
    const run = scene.start(stage);
    await Promise.race([run.done, new Promise((resolve) => run.child.stdout.once('data', resolve))]);
    const [began, delay] = [performance.now(), random() * spans[stage]];
    await Promise.race([run.done, sleep(delay, undefined, { ref: false })]);
    run.child.kill('SIGKILL');
    const { code } = await run.done;
    const choice = random();
    if (code === null) {
      done++;
      kills[stage]++;
      spans[stage] *= 1.1;
      if (/(Creating|Destroying|Modifying)\.\.\./.test(run.printed()) && !/ complete! /.test(run.printed())) midway++;
      await vi.waitFor(() => expect(processesIn(scene.cwd)).toEqual([]), { timeout: 30_000, interval: 10 });
      if (choice < 0.2 && done < count) continue;
      if (choice > 0.7 && destroys) stage = 0;
      await reach(scene, stage);
    } else {
      expect(code, run.printed()).toBe(0);
      spans[stage] = performance.now() - began;
      await scene.expectAt(stage);
    }
    stage = ((stage + 1) % 3) as Stage;
    if (stage === 0 && !destroys) await reach(scene, stage++ as Stage);
  }
  await reach(scene, 0);
  const split = `${kills[1]} in a create, ${kills[2]} in a change, ${kills[0]} in a destroy`;
  if (process.env.KILLS)
    console.log(`${name}, seed ${SEED}: ${count} kills, ${split}; ${midway} amid announced changes.`);
}
