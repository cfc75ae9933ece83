export { loadConverge, type ConvergeOptions, type ConvergeProject } from './load.ts';
