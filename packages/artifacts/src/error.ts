export type ArtifactErrorCode =
  | 'invalid-url'
  | 'network'
  | 'http-status'
  | 'too-large'
  | 'checksum-mismatch'
  | 'invalid-archive'
  | 'unsafe-archive';

/** A failure whose message users may read: it never holds a credential. */
export class ArtifactError extends Error {
  override readonly name: string = 'ArtifactError';
  readonly code: ArtifactErrorCode;
  /** The HTTP status, for `http-status`. */
  readonly status: number | undefined;

  constructor(code: ArtifactErrorCode, message: string, status?: number) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** Goes by name, because a program may hold two copies of this package. */
export function isArtifactError(error: unknown): error is ArtifactError {
  return error instanceof Error && error.name === 'ArtifactError';
}

/** Hides the user, the password and the query of every URL in a text; a signed URL's query is a credential. */
export function redactUrls(text: string): string {
  return text.replace(/:\/\/[^\n/]*@/g, '://').replace(/(:\/\/[^\s?]{1,2000})\?[^\s'"]+/g, '$1?…');
}
