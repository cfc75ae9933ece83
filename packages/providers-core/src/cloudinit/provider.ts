import { crc32 } from 'node:zlib';
import {
  ArgumentError,
  blocks,
  computed,
  defineDataSource,
  defineProvider,
  defineResource,
  optional,
  required,
  shape,
  type Inputs,
  type Provider,
  type ProviderContext,
  type Results,
} from '@clusterkit/graph/provider';
import { newestMajor } from '../pins.ts';

const headerValue = shape.checked(shape.string, (text) => (/[\r\n]/.test(text) ? 'must be one line' : undefined));
const boundary = shape.checked(shape.string, (text) =>
  /^[\w'()+,./:=? -]{1,70}$/.test(text) && !text.endsWith(' ')
    ? undefined
    : "must be 1 to 70 letters, digits, inner spaces or signs among '()+_,-./:=?",
);
const enabled = optional(shape.bool, { default: true, replace: true });

const partFields = {
  content: required(shape.string),
  content_type: optional(headerValue, { default: 'text/plain' }),
  filename: optional(headerValue),
  merge_type: optional(headerValue),
};

const schema = {
  part: blocks(partFields, { minItems: 1, replace: true }),
  gzip: enabled,
  base64_encode: enabled,
  boundary: optional(boundary, { default: 'MIMEBOUNDARY', replace: true }),
  id: computed(shape.string),
  rendered: computed(shape.string, { copyOf: 'part' }),
};

function validate({ gzip, base64_encode }: Inputs<typeof schema>): void {
  if (!gzip || base64_encode) return;
  const detail = 'Compressed bytes are not text. Set base64_encode to true, or gzip to false.';
  throw new ArgumentError('base64_encode', 'gzip needs base64_encode', detail);
}

function partText({ content, content_type, filename, merge_type }: Inputs<typeof partFields>): string {
  const headers = [
    filename && `Content-Disposition: attachment; filename="${filename}"`,
    'Content-Transfer-Encoding: 7bit',
    `Content-Type: ${content_type || 'text/plain'}`,
    'Mime-Version: 1.0',
    merge_type && `X-Merge-Type: ${merge_type}`,
  ];
  return `${headers.filter(Boolean).join('\r\n')}\r\n\r\n${content}\r\n`;
}

/** Byte for byte what the real provider gives, because a machine whose user data changes is often replaced. */
async function render(inputs: Inputs<typeof schema>): Promise<Results<typeof schema>> {
  const delimiter = `--${inputs.boundary}`;
  let rendered =
    `Content-Type: multipart/mixed; boundary="${inputs.boundary}"\nMIME-Version: 1.0\r\n\r\n` +
    inputs.part.map((part) => `${delimiter}\r\n${partText(part)}`).join('') +
    `${delimiter}--\r\n`;
  if (inputs.gzip) {
    const { gzipLikeGo } = await import('@clusterkit/hcl/internal/node');
    rendered = Buffer.from(await gzipLikeGo(Buffer.from(rendered))).toString('base64');
  } else if (inputs.base64_encode) {
    rendered = Buffer.from(rendered).toString('base64');
  }
  return { id: String(crc32(rendered)), rendered };
}

export function provider(context: ProviderContext): Provider {
  newestMajor(context, 'cloudinit', { 1: 0, 2: 4 });
  const deprecated = 'Use the data source of the same name instead.';
  return defineProvider({
    resources: {
      cloudinit_config: defineResource({ residence: 'state', deprecated, schema, validate, create: render }),
    },
    dataSources: { cloudinit_config: defineDataSource({ schema, validate, read: render }) },
  })(context);
}
