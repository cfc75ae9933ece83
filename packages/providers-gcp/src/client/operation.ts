// Compute, GKE and the newer APIs each describe work in progress in their own way.
import { failureOf, type GoogleApiError } from './error.ts';
import { isApiObject, textAt, type ApiObject, type ApiRequest } from './request.ts';

/** Where to ask about an operation. Plain data, so that it can be journaled. */
export type Operation = Pick<ApiRequest, 'service' | 'location' | 'path'>;

const httpStatusOfRpcCode: Readonly<Record<string, number>> = { 5: 404, 6: 409, 7: 403, 16: 401 };

/**
 * Undefined when the answer is not an operation. The path stays under the request's own base URL, so that a link in
 * an answer cannot send the token elsewhere.
 */
export function operationOf({ service, location, path }: ApiRequest, answer: ApiObject): Operation | undefined {
  const name = textAt(answer, 'name');
  if (/(?:^|\/)operations\//.test(name) || typeof answer['done'] === 'boolean')
    return { service, location, path: name };
  if (!('operationType' in answer) && !textAt(answer, 'kind').endsWith('#operation')) return undefined;
  const place = /projects\/[^/]+\/(?:global|(?:regions|zones|locations)\/[^/]+)/;
  const [parent] = place.exec(/\/locations\//.test(path) ? path : textAt(answer, 'selfLink')) ?? place.exec(path) ?? [];
  const version = path.slice(0, Math.max(0, path.indexOf('projects/')));
  return { service, location, path: `${version}${parent ? `${parent}/` : ''}operations/${encodeURIComponent(name)}` };
}

export function isFinished(answer: ApiObject): boolean {
  return answer['done'] === true || answer['status'] === 'DONE';
}

export function operationFailure({ path }: Operation, answer: ApiObject): GoogleApiError | undefined {
  // GKE's older field is a sentence; Compute uses the same name for progress.
  const sentence = 'kind' in answer ? '' : textAt(answer, 'statusMessage');
  const error = answer['error'] ?? (sentence && { message: sentence });
  if (!isApiObject(error)) return undefined;
  const status = Number(answer['httpErrorStatusCode'] ?? httpStatusOfRpcCode[textAt(error, 'code')] ?? 400);
  const target = textAt(answer, 'targetLink').replace(/^.*?\/projects\//, ' on projects/');
  // The outcome of a finished operation is certain, whatever its status.
  const failure = failureOf(`The operation ${path}${target} failed`, status >= 500 ? 400 : status, error);
  failure.ofOperation = true;
  return failure;
}
