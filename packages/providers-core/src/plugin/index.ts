export { pluginProvider, residenceOf } from './plugin-provider.ts';
export type { PluginOptions } from './plugin-provider.ts';
