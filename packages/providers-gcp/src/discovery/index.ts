export { DiscoveryError, readDiscovery } from './document.ts';
export { camelCase, expandPath, fieldOf, methodOf, pathParameters, shapeOf } from './model.ts';
export type { Api, Field, Method, Shape } from './model.ts';
export { isShippedApi, loadApi } from './tables.ts';
export type { ApiId } from './tables.ts';
