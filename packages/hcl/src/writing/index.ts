export { terraformDialect, valuesDialect, type Dialect } from './dialect.ts';
export { addBlock, removeAttribute, removeBlock, setAttribute } from './edit.ts';
export type { BlockHeader, BlockPath, BlockSelector } from './edit.ts';
export { format } from './format.ts';
export { fromJson } from './from-json.ts';
export { toJson } from './to-json.ts';
