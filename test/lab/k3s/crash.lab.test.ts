// Kills and dropped connections, on the stand-in. Stage 1 is one server, and stage 2 adds an agent.
import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { killCount, killRepeatedly } from '../../crash/kills.ts';
import { reach, untilDone, type Scene, type Stage } from '../../crash/scenes.ts';
import { nodeOn } from './configuration.ts';
import { expectNoK3s, Project, useLab } from './project.ts';
import type { Machine } from './stand-in/machine.ts';

const lab = useLab(121);
let [server, agent]: Machine[] = [];
let cluster: Project;

const scene: Scene = {
  get cwd() {
    return cluster.cwd;
  },
  start(stage: Stage) {
    if (stage > 0) cluster.agents = stage === 2 ? [nodeOn(agent)] : [];
    return cluster.start(stage === 0 ? 'destroy' : 'apply', '-auto-approve');
  },
  run: (stage) => scene.start(stage).done,
  async expectAt(stage) {
    if (stage === 0) {
      for (const machine of [server, agent]) expectNoK3s(machine);
      return lab.discardAbandoned();
    }
    await cluster.expectHealthy();
    await cluster.expectNoChanges();
  },
};

beforeAll(async () => {
  [server, agent] = await lab.boot(['s1', 'a1']);
  cluster = Project.on(lab, [server]);
});

/** Ends the sshd process of each connection, and leaves the one that listens. */
function dropConnections({ host: { pid } }: Machine): void {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  for (const child of children) process.kill(Number(child), 'SIGKILL');
}

test('with a connection dropping at each step of setting up the service, reruns build one cluster', async () => {
  const struck = new Set<string>();
  lab.beforeCommand = (machine, command) => {
    if (struck.has(command) || !/^systemctl (daemon-reload|enable|start|restart)/.test(command)) return;
    struck.add(command);
    dropConnections(machine);
  };
  expect(await untilDone(() => scene.run(1))).toBeGreaterThan(0);
  lab.beforeCommand = undefined;
  await scene.expectAt(1);
  expect(lab.datastores.size).toBe(1);
});

test('a node that a killed update was adding is destroyed with the rest', async () => {
  const run = scene.start(2);
  lab.beforeCommand = async (machine, command) => {
    if (machine !== agent || !/^systemctl (re)?start/.test(command)) return;
    run.child.kill('SIGKILL');
    await run.done;
  };
  expect((await run.done).code, run.printed()).toBeNull();
  lab.beforeCommand = undefined;
  await reach(scene, 0);
});

test('kill -9 leaves no orphan and no unreadable state', async () => {
  await killRepeatedly('k3s', scene, killCount(1), 2000);
});
