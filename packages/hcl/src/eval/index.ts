export { traverse } from './access.ts';
export { applyConstraint, parseTypeConstraint, type TypeConstraint } from './constraint.ts';
export { evaluate } from './evaluate.ts';
export { callFunction } from './invocation.ts';
export { childScope, createScope, type ScopeOptions } from './scope.ts';
