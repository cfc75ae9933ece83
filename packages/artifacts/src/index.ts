export type { ArchiveFormat } from './archive.ts';
export { cacheDirectoryFor, findCached, hashFile, type Artifact } from './cache.ts';
export { download, type DownloadOptions, type Progress } from './download.ts';
export { ArtifactError, isArtifactError, redactUrls, type ArtifactErrorCode } from './error.ts';
export { extract, type ExtractOptions } from './extract.ts';
export type { Environment } from './proxy.ts';
export { fetchText, type RequestOptions, type TextResponse } from './request.ts';
