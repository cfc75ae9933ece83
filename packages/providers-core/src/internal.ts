// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { newestMajor } from './pins.ts';
