// npm run fuzz -- [--seconds 60] [--seed 1] [PARSER...]
// Each parser runs in a thread with a bounded heap. This thread watches it, and writes each finding as a line of JSON.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { inputsOf } from './inputs.ts';
import { targets } from './targets.ts';

const MOST_CPU_SECONDS = 2;
const MOST_HEAP_MIB = 500;
/** Places in the counters that both threads see. */
const [CURRENT, ACCEPTED] = [0, 1];

interface Job {
  readonly name: string;
  readonly seed: number;
  readonly counters: Int32Array;
}

function feed({ name, seed, counters }: Job): void {
  const target = targets[name]!;
  const input = inputsOf(target, seed);
  for (;;) {
    const number = Atomics.add(counters, CURRENT, 1) + 1;
    try {
      if (target.read(input(number))) counters[ACCEPTED]!++;
    } catch (error) {
      parentPort!.postMessage([number, String((error as Error).stack).slice(0, 600)]);
    }
  }
}

function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** Gives the number of findings. A hang is measured in processor time, so that a busy machine does not cause one. */
async function fuzz(name: string, seed: number, seconds: number): Promise<number> {
  const counters = new Int32Array(new SharedArrayBuffer(8));
  const input = inputsOf(targets[name]!, seed);
  let findings = 0;
  const report = (number: number, problem: string): void => {
    if (++findings <= 20) console.log(JSON.stringify({ name, seed, number, problem, input: input(number) }));
  };
  const [end, cpuAtStart] = [Date.now() + seconds * 1000, cpuSeconds()];
  while (Date.now() < end) {
    const worker = new Worker(new URL(import.meta.url), {
      workerData: { name, seed, counters } satisfies Job,
      // The stack is as small as a main thread's.
      resourceLimits: { maxOldGenerationSizeMb: MOST_HEAP_MIB, stackSizeMb: 1.2 },
    });
    let problem: string | undefined;
    worker.on('message', ([number, stack]: [number, string]) => report(number, stack));
    worker.on('error', (error) => (problem = error.message));
    let progress = { number: counters[CURRENT]!, at: Infinity };
    while (Date.now() < end && problem === undefined) {
      await sleep(100);
      const number = Atomics.load(counters, CURRENT);
      if (number !== progress.number) progress = { number, at: cpuSeconds() };
      else if (cpuSeconds() - progress.at > MOST_CPU_SECONDS) problem = `no answer in ${MOST_CPU_SECONDS} s`;
    }
    await worker.terminate();
    if (problem !== undefined) report(counters[CURRENT]!, problem);
  }
  const [inputs, accepted] = counters;
  const cpu = Math.round(cpuSeconds() - cpuAtStart);
  console.log(JSON.stringify({ name, seed, seconds, cpu, inputs, accepted, findings }));
  return findings;
}

if (isMainThread) {
  const { values, positionals } = parseArgs({
    options: { seconds: { type: 'string', default: '60' }, seed: { type: 'string', default: '1' } },
    allowPositionals: true,
  });
  for (const name of positionals.length > 0 ? positionals : Object.keys(targets)) {
    if (!Object.hasOwn(targets, name)) throw new Error(`Choose among ${Object.keys(targets).join(', ')}.`);
    if ((await fuzz(name, Number(values.seed), Number(values.seconds))) > 0) process.exitCode = 1;
  }
} else {
  feed(workerData as Job);
}
