import { isUtf8 } from 'node:buffer';
import {
  ArgumentError,
  block,
  computed,
  defineDataSource,
  defineProvider,
  optional,
  required,
  shape,
  type Call,
  type Inputs,
  type Provider,
  type ProviderContext,
} from '@clusterkit/graph/provider';
import { newestMajor } from '../pins.ts';
import { urlShape } from '../url.ts';
import { LONGEST_TIMER_MS } from '../waiting.ts';
import { send, type HttpRequest, type HttpResponse } from './request.ts';

const text = computed(shape.string);

const headers = shape.checked(shape.map(shape.string), (entries) => {
  for (const [name, value] of entries) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return 'must have only header names as keys, such as Accept';
    if (/[^\t\x20-\x7e\x80-\uffff]/.test(value)) return `must not have a line break or control character in ${name}`;
  }
  return undefined;
});

const schema = {
  url: required(urlShape(['http', 'https'])),
  method: optional(shape.oneOf(['GET', 'POST', 'HEAD'])),
  request_headers: optional(headers),
  request_body: optional(shape.string),
  request_timeout_ms: optional(shape.range(1, LONGEST_TIMER_MS)),
  ca_cert_pem: optional(shape.string, { conflictsWith: ['insecure'] }),
  client_cert_pem: optional(shape.string, { requires: ['client_key_pem'] }),
  client_key_pem: optional(shape.string, { requires: ['client_cert_pem'] }),
  insecure: optional(shape.bool),
  retry: block({
    attempts: optional(shape.range(0)),
    min_delay_ms: optional(shape.range(0)),
    max_delay_ms: optional(shape.range(0)),
  }),
  id: text,
  status_code: computed(shape.integer),
  response_headers: computed(shape.map(shape.string)),
  response_body: text,
  response_body_base64: text,
  body: computed(shape.string, { deprecated: 'Use response_body instead.' }),
};

function requestOf(inputs: Inputs<typeof schema>): HttpRequest {
  return {
    url: inputs.url,
    method: inputs.method ?? 'GET',
    // Node sends each character of a header as one byte.
    headers: new Map(
      Array.from(inputs.request_headers ?? [], ([name, value]) => [
        name.toLowerCase(),
        Buffer.from(value).toString('latin1'),
      ]),
    ),
    body: inputs.request_body ?? undefined,
    timeoutMs: inputs.request_timeout_ms ?? undefined,
    https: {
      rejectUnauthorized: !inputs.insecure,
      certificateAuthority: inputs.ca_cert_pem ?? undefined,
      certificate: inputs.client_cert_pem ?? undefined,
      key: inputs.client_key_pem ?? undefined,
    },
  };
}

function validate({ retry, ca_cert_pem }: Inputs<typeof schema>): void {
  if ((retry?.max_delay_ms ?? Infinity) < (retry?.min_delay_ms ?? 0)) {
    throw new ArgumentError('retry', 'Invalid retry delays', 'max_delay_ms must not be less than min_delay_ms.');
  }
  if (ca_cert_pem !== null && !ca_cert_pem.includes('-----BEGIN CERTIFICATE-----')) {
    throw new ArgumentError('ca_cert_pem', 'Invalid CA certificate', 'Give one or more certificates in PEM form.');
  }
}

/** Before version 3 a configuration could not see the status, and relied on the provider to refuse an error page. */
function checkResponse({ status, headers, body }: HttpResponse, major: number, call: Call): void {
  if (major < 3 && status !== 200) {
    const detail = `The server answered with status ${status}, and version ${major} of this provider accepts only 200.`;
    throw new ArgumentError('url', 'The HTTP request failed', detail);
  }
  const textual = /^(text\/|application\/json\s*(;|$)|application\/samlmetadata\+xml)/i;
  if (major < 2 && !textual.test(headers.get('Content-Type') ?? '')) {
    const detail = 'Version 1 of this provider accepts only text and JSON. Allow a later one in required_providers.';
    throw new ArgumentError('url', 'The response does not have a text Content-Type', detail);
  }
  if (!isUtf8(body)) {
    const detail = 'response_body cannot hold these bytes. Use response_body_base64.';
    call.report({ severity: 'warning', summary: 'The response body is not UTF-8', detail });
  }
}

export function provider(context: ProviderContext): Provider {
  const major = newestMajor(context, 'http', { 1: 2, 2: 2, 3: 6 });
  const http = defineDataSource({
    schema: major < 3 ? { ...schema, body: text } : schema,
    validate,
    async read(inputs, operation) {
      const retry = {
        attempts: inputs.retry?.attempts ?? 0,
        minDelayMs: inputs.retry?.min_delay_ms ?? 1000,
        maxDelayMs: inputs.retry?.max_delay_ms ?? 30_000,
      };
      const response = await send(requestOf(inputs), retry, operation);
      checkResponse(response, major, operation);
      const body = response.body.toString();
      return {
        id: inputs.url,
        status_code: response.status,
        response_headers: response.headers,
        response_body: body,
        response_body_base64: response.body.toString('base64'),
        body,
      };
    },
  });
  return defineProvider({ dataSources: { http } })(context);
}
