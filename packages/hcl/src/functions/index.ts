export * from './function.ts';
