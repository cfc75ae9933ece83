export { coreProviders } from './table.ts';
