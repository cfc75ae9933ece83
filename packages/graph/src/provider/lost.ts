/** Thrown by every call once a provider is gone, as after a crash. What it was creating may exist. */
export class ProviderLostError extends Error {
  override readonly name: string = 'ProviderLostError';
}

export function isProviderLost(error: unknown): error is ProviderLostError {
  return error instanceof Error && error.name === 'ProviderLostError';
}
