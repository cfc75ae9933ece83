export { coreProviders } from './table.ts';
export { newestMajor } from './pins.ts';
