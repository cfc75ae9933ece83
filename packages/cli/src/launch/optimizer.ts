// Node 20 optimises a function very early. In a run of under a second, that work takes as much processor time as the
// run itself, and gives nothing back. Later versions have a cheaper tier in between, and lack this setting.
import type * as V8 from 'node:v8';

const USUAL_BUDGET = 67_584;
const PATIENT_BUDGET = 300_000;

/** Returns the `require` to use from then on: V8 refuses the compiled code of Node's own modules under other settings. */
export function delayOptimizer(load: (name: string) => unknown): (name: string) => unknown {
  if (!process.version.startsWith('v20.')) return load;
  const { setFlagsFromString } = load('node:v8') as typeof V8;
  const setBudget = (budget: number): void => setFlagsFromString(`--interrupt-budget=${budget}`);
  setBudget(PATIENT_BUDGET);
  return (name) => {
    setBudget(USUAL_BUDGET);
    try {
      return load(name);
    } finally {
      setBudget(PATIENT_BUDGET);
    }
  };
}
