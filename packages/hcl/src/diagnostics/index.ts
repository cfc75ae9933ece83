export * from './diagnostic.ts';
export { position, type Position } from './position.ts';
export { printable, renderDiagnostic, type RenderOptions } from './render.ts';
export { didYouMean, suggest } from './suggestion.ts';
