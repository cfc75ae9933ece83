import { relativeLink } from '../model/place.ts';
import type { Fields } from './fields.ts';

const STATUS_NAMES: Readonly<Record<number, string>> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  409: 'ALREADY_EXISTS',
  412: 'FAILED_PRECONDITION',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
  501: 'UNIMPLEMENTED',
  503: 'UNAVAILABLE',
  504: 'DEADLINE_EXCEEDED',
};

/** A refusal, which clients get in both of Google's forms at once: `errors[].reason`, and `status` with `details`. */
export class ApiError extends Error {
  readonly code: number;
  readonly body: Fields;

  constructor(code: number, reason: string, message: string, more: Fields = {}) {
    super(message);
    this.code = code;
    const errors = [{ message, domain: 'global', reason }];
    this.body = { error: { code, message, errors, status: STATUS_NAMES[code] ?? 'UNKNOWN', ...more } };
  }
}

/** The settings that the emulator was started with cannot be used. */
export class EmulatorError extends Error {}

export function invalid(message: string): ApiError {
  return new ApiError(400, 'invalid', message);
}

export function invalidField(field: string, value: unknown, problem: string): ApiError {
  return invalid(`Invalid value for field '${field}': ${JSON.stringify(value)}. ${problem}`);
}

export function missingField(field: string): ApiError {
  return new ApiError(400, 'required', `Required field '${field}' not specified`);
}

export function notFound(key: string): ApiError {
  return new ApiError(404, 'notFound', `The resource '${relativeLink(key)}' was not found`);
}

export function alreadyExists(key: string): ApiError {
  return new ApiError(409, 'alreadyExists', `The resource '${relativeLink(key)}' already exists`);
}

export function inUse(key: string, user: string): ApiError {
  const message = `The resource '${relativeLink(key)}' is already being used by '${relativeLink(user)}'`;
  return new ApiError(400, 'resourceInUseByAnotherResource', message, { status: 'FAILED_PRECONDITION' });
}

export function notReady(key: string): ApiError {
  return new ApiError(400, 'resourceNotReady', `The resource '${relativeLink(key)}' is not ready`);
}

export function failedPrecondition(message: string): ApiError {
  return new ApiError(400, 'failedPrecondition', message, { status: 'FAILED_PRECONDITION' });
}

export function conditionNotMet(message: string): ApiError {
  return new ApiError(412, 'conditionNotMet', message);
}

export function unimplemented(what: string): ApiError {
  return new ApiError(501, 'notImplemented', `The emulator does not implement ${what}.`);
}

export function errorInfo(reason: string, metadata: Fields): Fields {
  const type = 'type.googleapis.com/google.rpc.ErrorInfo';
  return { details: [{ '@type': type, reason, domain: 'googleapis.com', metadata }] };
}

export function disabledApi(service: string, project: string): ApiError {
  const activationUrl = `https://console.developers.google.com/apis/api/${service}/overview?project=${project}`;
  const message = `${service} has not been used in project ${project} before or it is disabled.`;
  const info = errorInfo('SERVICE_DISABLED', { service, consumer: `projects/${project}`, activationUrl });
  return new ApiError(403, 'accessNotConfigured', message, info);
}

/** A request without an etag is unconditional. */
export function checkEtag(given: unknown, current: unknown): void {
  if (!given || given === current) return;
  const message = 'The etag is stale: there were concurrent changes. Read the object again, then retry.';
  throw new ApiError(409, 'aborted', message, { status: 'ABORTED' });
}
