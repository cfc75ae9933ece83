export { PluginCache, type CacheOptions, type Release } from './cache.ts';
export { conflist, type Network } from './conflist.ts';
export type { InstalledFile } from './folder.ts';
export { k3sFolders, type CniFolders, type K3sNode } from './k3s.ts';
export {
  checkPlugins,
  findRelease,
  installPlugins,
  listPlugins,
  removePlugins,
  verifyPlugins,
  type Installation,
  type PluginOptions,
  type PluginStatus,
  type PluginSums,
  type Target,
  type Verdict,
} from './plugins.ts';
export { CniError, type ArchiveChoice } from './release.ts';
