// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { newestMajor } from './pins.ts';
export { jsonAsYaml } from './kubernetes/data.ts';
export { durationShape, milliseconds, timeoutField } from './timeouts.ts';
export { LONGEST_TIMER_MS, poll } from './waiting.ts';
