// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { tethered } from './tether.ts';
export { pastable } from './shell.ts';
