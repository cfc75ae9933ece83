export * from './type.ts';
export * from './value.ts';
