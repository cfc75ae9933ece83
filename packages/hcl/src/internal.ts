// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { HIDDEN, isSecretName, withoutLiteralSecrets, withoutUrlPasswords } from './diagnostics/credentials.ts';
export { Secrets, withoutSecrets, type Shortest } from './values/secrets.ts';
export { mappingOf } from './values/construct.ts';
export { decodeText } from './syntax/source.ts';
