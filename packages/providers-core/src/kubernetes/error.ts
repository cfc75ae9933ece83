/** A failure whose message users may read: it never holds a credential. */
export class KubernetesError extends Error {
  override readonly name: string = 'KubernetesError';
  /** The HTTP status. Undefined when no answer came. */
  readonly status: number | undefined;
  /** The Status object's reason, such as `NotFound`, or Node's code, such as `ECONNREFUSED`. */
  readonly reason: string | undefined;
  /** The Status object's causes, such as the fields in conflict or the budget that blocks an eviction. */
  readonly causes: readonly StatusCause[];

  constructor(message: string, facts: { status?: number; reason?: string; causes?: readonly StatusCause[] } = {}) {
    super(message);
    this.status = facts.status;
    this.reason = facts.reason;
    this.causes = facts.causes ?? [];
  }
}

export interface StatusCause {
  readonly reason?: string;
  readonly message?: string;
  readonly field?: string;
}

/** Goes by name, because a program may hold two copies of this package. */
export function isKubernetesError(error: unknown, status?: number): error is KubernetesError {
  if (!(error instanceof Error) || error.name !== 'KubernetesError') return false;
  return status === undefined || (error as KubernetesError).status === status;
}

/** Undefined in place of a 404. */
export async function unlessAbsent<Result>(request: Promise<Result>): Promise<Result | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isKubernetesError(error, 404)) return undefined;
    throw error;
  }
}
