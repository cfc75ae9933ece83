// For clusterkit's own packages. It may change in any release.
export * from './index.ts';
export { createHttpClient, type HttpClientOptions } from './http-client.ts';
export { archiveFormatOf } from './archive.ts';
export { addToCache } from './cache.ts';
export { readNote, rememberedHash, writeNote } from './notes.ts';
