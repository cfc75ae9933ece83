import {
  Diagnostics,
  didYouMean,
  failure,
  listType,
  numberType,
  parse,
  parseJsonBody,
  toNative,
  unmarkDeep,
} from '@clusterkit/hcl/internal';
import type { Attribute, Block, Body, Diagnostic, Expression, Range, Source, Value } from '@clusterkit/hcl/internal';
import { collect, messageOf } from '../failures.ts';
import type { Surroundings } from '../provider/configurable.ts';
import { bindBody } from '../schema/bound-body.ts';
import { constantString, constantValue, convertArgument } from '../terraform/arguments.ts';
import { throwUnquoted } from '../terraform/reporting.ts';
import type { Declared } from '../terraform/settings.ts';
import { noCipher, type Cipher, type KeyProviderTable } from './cipher.ts';
import { addressIn, readDeclarations, type Declarations, type Target } from './declarations.ts';
import { MethodCipher, type Key, type Method } from './methods.ts';
import { keyProvider as pbkdf2 } from './pbkdf2.ts';

export interface EncryptionOptions extends Surroundings {
  readonly declared?: Declared;
  /** Beside `pbkdf2`. */
  readonly keyProviders?: KeyProviderTable;
  readonly onWarning?: (warning: Diagnostic) => void;
}

export interface Encryption {
  readonly state: Cipher;
  readonly plan: Cipher;
  /** For the `terraform_remote_state` instance with this address. */
  remoteState(address: string): Cipher;
}

function invalid(detail: string, range: Range): Error {
  return failure('invalid-encryption', 'Invalid encryption configuration', detail, range);
}

/** Opens the key providers and methods that targets refer to. Each step throws at its first mistake. */
class Resolver {
  readonly #named: Declarations['named'];
  readonly #options: EncryptionOptions;

  constructor(named: Declarations['named'], options: EncryptionOptions) {
    this.#named = named;
    this.#options = options;
  }

  async cipher(target: Target): Promise<Cipher> {
    const first = await this.#method(target, target.enforced);
    const fallbacks: Method[] = [];
    for (let next = target.fallback; next; next = next.fallback)
      fallbacks.push(await this.#method(next, target.enforced));
    return new MethodCipher([first, ...fallbacks]);
  }

  #find(kind: string, { name, expression }: Attribute): [address: string, block: Block] {
    const address = addressIn(expression);
    if (!address?.startsWith(`${kind}.`))
      throw invalid(`"${name}" must be a reference such as ${kind}.TYPE.NAME.`, expression.range);
    const block = this.#named.get(address);
    if (block) return [address, block];
    throw invalid(`${address} is not declared.${didYouMean(address, this.#named.keys())}`, expression.range);
  }

  async #evaluate(expression: Expression, diagnostics: Diagnostics): Promise<Value> {
    diagnostics.throwIfFailed();
    const { declared } = this.#options;
    const value = declared ? await declared.evaluate(expression, diagnostics) : constantValue(expression, diagnostics);
    diagnostics.throwIfFailed();
    if (value?.whollyKnown) return unmarkDeep(value);
    throw invalid('This value is not known before a plan.', expression.range);
  }

  async #method({ method: reference, block: owner }: Target, enforced: boolean): Promise<Method> {
    if (!reference)
      throw invalid(`The ${owner.type} block has no "method". Set it here or in TF_ENCRYPTION.`, owner.headerRange);
    const [, { labels, body, headerRange }] = this.#find('method', reference);
    const diagnostics = new Diagnostics();
    if (labels[0] === 'unencrypted') {
      if (enforced)
        throw invalid('The unencrypted method is forbidden, because "enforced" is set.', reference.expression.range);
      body.content({}, diagnostics);
      diagnostics.throwIfFailed();
      return 'unencrypted';
    }
    if (labels[0] !== 'aes_gcm') throw invalid(`The method "${labels[0]}" is not supported. Use aes_gcm.`, headerRange);
    const { attributes } = body.content({ attributes: ['keys', 'aad'], required: ['keys'] }, diagnostics);
    const aad = attributes.get('aad');
    const given =
      aad && convertArgument(await this.#evaluate(aad.expression, diagnostics), listType(numberType), aad, diagnostics);
    diagnostics.throwIfFailed();
    return {
      key: await this.#key(attributes.get('keys')!, []),
      aad: Uint8Array.from(given ? (toNative(given) as number[]) : []),
    };
  }

  async #key(reference: Attribute, downstream: readonly string[]): Promise<Key> {
    const [
      address,
      {
        labels: [type = ''],
        body,
        headerRange,
      },
    ] = this.#find('key_provider', reference);
    const providers = new Map([['pbkdf2', async () => pbkdf2], ...(this.#options.keyProviders ?? [])]);
    const provider = await providers.get(type)?.();
    if (!provider)
      throw invalid(
        `The key provider "${type}" is not supported. Use ${[...providers.keys()].join(' or ')}.`,
        headerRange,
      );
    const diagnostics = new Diagnostics();
    const own = ['encrypted_metadata_alias', ...(type === 'pbkdf2' ? ['chain'] : [])];
    const { attributes, rest } = body.partialContent({ attributes: own }, diagnostics);
    const [renamed, chain] = own.map((name) => attributes.get(name));
    const alias = (renamed && constantString(renamed, diagnostics)) || address;
    if (downstream.includes(alias))
      throw invalid(`${address} is chained to itself, or shares its metadata alias with its chain.`, headerRange);
    const config = await this.#evaluate(bindBody(rest, provider.schema, diagnostics), diagnostics);
    const source = await provider.open(config, this.#options).catch((error: unknown) => {
      throw invalid(`${address}: ${messageOf(error)}`, headerRange);
    });
    return { address, alias, source, upstream: chain && (await this.#key(chain, [...downstream, alias])) };
  }
}

async function readCiphers(
  source: Source,
  options: EncryptionOptions,
  diagnostics: Diagnostics,
): Promise<Map<string, Cipher>> {
  const layers: Body[] = (options.declared?.encryption ?? []).map(({ body }) => body);
  if (source.text !== '') layers.push((source.text.startsWith('{') ? parseJsonBody : parse)(source, diagnostics));
  const ciphers = new Map<string, Cipher>();
  if (diagnostics.errorCount > 0) return ciphers;
  const { named, targets } = readDeclarations(layers, diagnostics);
  if (diagnostics.errorCount > 0) return ciphers;
  if ([...named.keys()].some((address) => address.startsWith('method.unencrypted.'))) {
    const detail = 'It lets plain text be read or written. Remove it once the migration is done.';
    options.onWarning?.({
      severity: 'warning',
      code: 'unencrypted-method',
      summary: 'Unencrypted method configured',
      detail,
    });
  }
  const resolver = new Resolver(named, options);
  for (const [name, target] of targets) ciphers.set(name, await resolver.cipher(target));
  return ciphers;
}

/** From the root module's `encryption` blocks, with TF_ENCRYPTION laid over them. No key is made or fetched yet. */
export async function loadEncryption(options: EncryptionOptions): Promise<Encryption> {
  const source = { name: 'TF_ENCRYPTION', text: options.env['TF_ENCRYPTION']?.trim() ?? '' };
  const diagnostics = new Diagnostics();
  const ciphers = await readCiphers(source, options, diagnostics).catch((error: unknown) =>
    collect(error, diagnostics),
  );
  throwUnquoted(diagnostics, source);
  return {
    state: ciphers?.get('state') ?? noCipher,
    plan: ciphers?.get('plan') ?? noCipher,
    remoteState(address) {
      const name = address.replace('data.terraform_remote_state.', '').replace(/^module\./, '');
      return ciphers?.get(`remote_state_data_source.${name}`) ?? ciphers?.get('default') ?? noCipher;
    },
  };
}
