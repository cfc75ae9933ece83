export { ArtifactError, isArtifactError, redactUrls, type ArtifactErrorCode } from './error.ts';
export { createHttpClient, type HttpClientOptions } from './http-client.ts';
export type { Environment } from './proxy.ts';
export { archiveFormatOf, type ArchiveFormat } from './archive.ts';
export { addToCache, cacheDirectoryFor, findCached, hashFile, type Artifact } from './cache.ts';
export { download, type DownloadOptions, type Progress } from './download.ts';
export { extract, type ExtractOptions } from './extract.ts';
export { readNote, rememberedHash, writeNote } from './notes.ts';
export { fetchText, type RequestOptions, type TextResponse } from './request.ts';
