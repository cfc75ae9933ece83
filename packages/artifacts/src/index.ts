export { ArtifactError, isArtifactError, redactUrls, type ArtifactErrorCode } from './error.ts';
export { createHttpClient, type HttpClientOptions } from './http-client.ts';
export type { Environment } from './proxy.ts';
