export { apply } from './apply.ts';
export type * from './events.ts';
export { importObject } from './import-object.ts';
export { inspect } from './inspect.ts';
export type * from './options.ts';
export { outline, type OutlineNode } from './outline.ts';
export { plan } from './plan.ts';
export { stateSchemas } from './providers/state-schemas.ts';
export { validate } from './validate.ts';
