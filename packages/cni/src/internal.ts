// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { DEFAULT_DIRECTORY } from './plugins.ts';
export { checkChoice, DEFAULT_VERSION, locateArchive } from './release.ts';
