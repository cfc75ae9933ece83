import { objectsIn, textAt, type ApiObject } from './request.ts';

export type FailureKind =
  | 'credential'
  | 'disabled'
  | 'denied'
  | 'quota'
  | 'capacity'
  | 'rate'
  | 'busy'
  | 'stale'
  | 'exists'
  | 'missing'
  | 'used'
  | 'unreachable'
  /** No answer, or one that does not say whether the request was carried out. */
  | 'uncertain'
  | 'timeout'
  | 'refused';

/** Its message names the object, the cause and the remedy, and holds no credential. */
export class GoogleApiError extends Error {
  override readonly name: string = 'GoogleApiError';
  readonly kind: FailureKind;
  readonly status: number | undefined;
  /** The request was accepted, and its operation then ended with this error. */
  ofOperation: boolean = false;

  constructor(kind: FailureKind, message: string, status?: number) {
    super(message);
    this.kind = kind;
    this.status = status;
  }
}

export function isGoogleApiError(error: unknown, ...kinds: FailureKind[]): error is GoogleApiError {
  if (!(error instanceof Error) || error.name !== 'GoogleApiError') return false;
  return kinds.length === 0 || kinds.includes((error as GoogleApiError).kind);
}

const remedies: Readonly<Partial<Record<FailureKind, string>>> = {
  credential: 'The credential was not accepted. Renew the access token, or run: gcloud auth application-default login',
  denied: 'Permission is denied. Grant the caller a role with that permission, and check the project id.',
  quota: 'A quota is used up. Free some of it, or ask for more at https://console.cloud.google.com/iam-admin/quotas',
  capacity: 'The zone has no room for this now. Try later, or use another zone or machine type.',
  rate: 'The API still limits the rate of requests. Try again later, or lower -parallelism.',
  busy: 'Another operation was still running when the time ran out. Try again, or raise the timeouts block.',
  used: 'Delete what uses it first. If that is in this configuration, make it refer to this object, and for a replacement set create_before_destroy.',
  exists: 'Choose another name, or bring the existing object under management with an import block.',
};

function classify(status: number, reasons: string, message: string): FailureKind {
  if (status === 401) return 'credential';
  if (/SERVICE_DISABLED|accessNotConfigured/.test(reasons)) return 'disabled';
  if (/CONCURRENT_OPERATIONS|operationInProgress|resourceNotReady|RESOURCE_NOT_READY/.test(reasons)) return 'busy';
  if (/CLUSTER_ALREADY_HAS_OPERATION/.test(reasons)) return 'busy';
  if (/incompatible operation|try again once it is done/i.test(message)) return 'busy';
  if (/(peering operation|activation or deactivation is) in progress/i.test(message)) return 'busy';
  if (/RESOURCE_POOL_EXHAUSTED|STOCKOUT/.test(reasons + message)) return 'capacity';
  if (/rate_?Limit_?Exceeded/i.test(reasons) || /quota.* per (?:minute|second)/i.test(message)) return 'rate';
  if (/quota_?Exceeded/i.test(reasons) || /quota .*exceeded|insufficient .*quota/i.test(message)) return 'quota';
  if (/resourceInUse|RESOURCE_IN_USE/.test(reasons)) return 'used';
  if (status === 429) return 'rate';
  if (status === 403) return 'denied';
  if (status === 404) return 'missing';
  if (status === 412 || /ABORTED/.test(reasons)) return 'stale';
  if (status === 409 && !/not empty/i.test(message)) return 'exists';
  return status >= 500 || status === 408 ? 'uncertain' : 'refused';
}

/** Reads the `error` of an answer or of an operation, in any of Google's formats. */
export function failureOf(subject: string, status: number, error: ApiObject, secret: string = ''): GoogleApiError {
  const parts = [error, ...objectsIn(error['errors']), ...objectsIn(error['details'])];
  const reasons = parts.flatMap((part) => ['reason', 'status', 'code'].map((name) => textAt(part, name))).join(' ');
  const words = [...new Set(parts.map((part) => textAt(part, 'message')).filter(Boolean))].join(' ');
  const kind = classify(status, reasons, words);
  const api = parts.map((part) => textAt(part, 'metadata.service')).find(Boolean) ?? 'NAME.googleapis.com';
  const remedy =
    kind === 'disabled'
      ? `The API is disabled. Add a google_project_service for it, or run: gcloud services enable ${api}`
      : remedies[kind];
  const message = [`${subject}: ${words || 'no reason was given.'}`, remedy].filter(Boolean).join('\n\n');
  return new GoogleApiError(kind, secret ? message.replaceAll(secret, '(token)') : message, status);
}
