// For clusterkit's own packages. It may change in any release.
export type { Attribute, Block, Body, BodyContent, BodyShape } from './body.ts';
export type { Expression, FunctionUse, Scope, Traversal, TraversalStep } from './expression.ts';
export * from './diagnostics/index.ts';
export * from './eval/index.ts';
export * from './functions/index.ts';
export * from './syntax/index.ts';
export * from './values/index.ts';
export * from './writing/index.ts';
export { HIDDEN, isSecretName, withoutLiteralSecrets, withoutUrlPasswords } from './diagnostics/credentials.ts';
export { Secrets, withoutSecrets, type Shortest } from './values/secrets.ts';
export { mappingOf } from './values/construct.ts';
export { decodeText } from './syntax/source.ts';
export { sizeOf } from './values/value.ts';
