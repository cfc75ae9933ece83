// Signed requests to one bucket.
import { createHash, createHmac, hash, type Hash, type Hmac } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { rootCertificates } from 'node:tls';
import { needed, userPath, type Surroundings } from '@clusterkit/graph/internal/provider';
import { SignatureV4 } from '@smithy/signature-v4';
import { withoutSecrets } from '@clusterkit/hcl/internal';
import { httpUrl, sender, shownUrl, type Answer } from '../sender.ts';
import { credentialSource } from './credentials.ts';
import type { Settings } from './settings.ts';

export interface BucketRequest {
  readonly method: 'GET' | 'HEAD' | 'PUT' | 'DELETE';
  /** Empty for the bucket itself. */
  readonly key: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Uint8Array;
  /** Statuses beside 2xx that are no failure. A missing bucket always is one. */
  readonly tolerated?: readonly number[];
}

export interface Bucket {
  /** Such as `s3://name/`, with the server if it is not Amazon's. */
  place(key: string): string;
  send(request: BucketRequest): Promise<Answer>;
}

const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** The text of every element with this name. S3's answers are flat, and have no CDATA. */
export function xmlTexts({ body }: Answer, name: string): string[] {
  return Array.from(body.toString().matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, 'g')), ([, text = '']) =>
    text.replace(/&(#?)(\w+);/g, (whole, numeric: string, code: string) =>
      numeric ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[code] ?? whole),
    ),
  );
}

/** The form that the signer asks for. */
class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(secret?: unknown) {
    this.#hash = secret ? createHmac('sha256', secret as Uint8Array) : createHash('sha256');
  }

  update(data: unknown): void {
    this.#hash.update(data as Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

function escape(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}

function amazonEndpoint({ use_fips_endpoint: fips, use_dualstack_endpoint: dual }: Settings, region: string): string {
  const domain = region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com';
  return `https://s3${fips ? '-fips' : ''}${dual ? '.dualstack' : ''}.${region}.${domain}`;
}

/** Ends in a slash. */
function bucketUrl(name: string, endpoint: string, settings: Settings): URL {
  const url = httpUrl('endpoints.s3', endpoint.includes('://') ? endpoint : `https://${endpoint}`);
  const fitsHost = /^[a-z\d][a-z\d-]*$/.test(name) && !isIP(url.hostname.replace(/^\[|\]$/g, ''));
  url.pathname = url.pathname.replace(/\/?$/, '/');
  if (fitsHost && !settings.use_path_style && !settings.force_path_style) url.hostname = `${name}.${url.hostname}`;
  else url.pathname += `${escape(name)}/`;
  return url;
}

export async function openBucket(settings: Settings, surroundings: Surroundings): Promise<Bucket> {
  const { env } = surroundings;
  const name = needed('bucket', settings.bucket);
  if (name === '.' || name === '..') throw new Error(`"${name}" cannot be the name of a bucket.`);
  const region = needed('region', settings.region || env['AWS_REGION'] || env['AWS_DEFAULT_REGION']);
  if (!/^[\w-]+$/.test(region)) throw new Error('"region" must be a name such as eu-west-1.');
  const custom =
    settings.endpoints?.s3 ||
    settings.endpoint ||
    env['AWS_ENDPOINT_URL_S3'] ||
    env['AWS_S3_ENDPOINT'] ||
    env['AWS_ENDPOINT_URL'];
  const base = bucketUrl(name, custom || amazonEndpoint(settings, region), settings);
  const bundle = settings.custom_ca_bundle || env['AWS_CA_BUNDLE'];
  const send = sender({
    env: {
      ...env,
      HTTP_PROXY: settings.http_proxy ?? env['HTTP_PROXY'],
      HTTPS_PROXY: settings.https_proxy ?? env['HTTPS_PROXY'],
      NO_PROXY: settings.no_proxy ?? env['NO_PROXY'],
    },
    tls: {
      rejectUnauthorized: !settings.insecure,
      certificateAuthority: bundle
        ? [...rootCertificates, await readFile(userPath(bundle, surroundings), 'utf8')]
        : undefined,
    },
    retries: settings.max_retries ?? 5,
    pauses: [200, 20_000],
    followRedirect: false,
  });
  const credentials = credentialSource(settings, region, surroundings);
  const signer = new SignatureV4({ service: 's3', region, credentials, sha256: Sha256, uriEscapePath: false });
  return {
    place: (key) => `s3://${name}/${key}${custom ? ` at ${base.origin}` : ''}`,
    async send({ method, key, query = {}, headers, body, tolerated = [] }) {
      const url = new URL(base.href + key.split('/').map(escape).join('/'));
      url.search = Object.entries(query)
        .map((pair) => pair.map(escape).join('='))
        .join('&');
      const signed = await signer.sign({
        method,
        protocol: url.protocol,
        hostname: url.hostname,
        path: url.pathname,
        query,
        headers: { ...headers, host: url.host, 'x-amz-content-sha256': hash('sha256', body ?? '') },
      });
      const answer = await send({ method, url, headers: signed.headers, body });
      if (answer.status >= 200 && answer.status < 300) return answer;
      const [code = 'no reason was given'] = xmlTexts(answer, 'Code');
      if (tolerated.includes(answer.status) && code !== 'NoSuchBucket') return answer;
      const sent = Object.entries(signed.headers).flatMap(([header, value]) =>
        /-(token|customer-key)$/.test(header) ? value : [],
      );
      const reason = withoutSecrets([code, ...xmlTexts(answer, 'Message')].join(': '), sent).replace(/\.$/, '');
      throw new Error(
        `${method} ${shownUrl(url)} answered with status ${answer.status} (${reason}). Check the bucket, the region and the credentials.`,
      );
    },
  };
}
