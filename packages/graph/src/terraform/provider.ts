import { asIndexed, asMap, asTraversal, Diagnostics } from '@clusterkit/hcl/internal';
import type { Attribute, BodyShape, Expression, Range } from '@clusterkit/hcl/internal';
import type { ProviderConfig, ProviderReference, ProviderRequirement } from '../module.ts';
import { isProviderName, LEGACY_NAMESPACE, parseProviderSource } from '../provider-address.ts';
import { checkName, constantString, constantValue, listItems, readConstraints, unquoted } from './arguments.ts';
import { readOpen, refuseReservedBlocks, type Declaration } from './declarations.ts';

const reservedArguments = ['count', 'depends_on', 'source'];
const providerShape: BodyShape = {
  attributes: ['alias', 'version', 'for_each', ...reservedArguments],
  blocks: new Map([
    ['_', []],
    ['lifecycle', []],
    ['locals', []],
  ]),
};

/** `name` or `name.alias`: the key of `Module.providers`. */
export function providerText({ localName, alias }: Pick<ProviderReference, 'localName' | 'alias'>): string {
  return alias === undefined ? localName : `${localName}.${alias}`;
}

export function checkProviderName(name: string, range: Range, diagnostics: Diagnostics): void {
  if (isProviderName(name)) return;
  const detail = `${JSON.stringify(name)} cannot name a provider. Use lower-case letters and digits, with single dashes between them.`;
  diagnostics.error('invalid-name', 'Invalid provider local name', detail, range);
}

/** What a local name means when `required_providers` gives it no source. */
export function impliedRequirement(localName: string, range: Range): ProviderRequirement {
  const source = localName === 'terraform' ? 'terraform.io/builtin/terraform' : `hashicorp/${localName.toLowerCase()}`;
  return { source, constraints: [], configurationAliases: [], range };
}

export function readProviderReference(expression: Expression, diagnostics: Diagnostics): ProviderReference | undefined {
  const { range } = expression;
  const indexed = asIndexed(unquoted(expression, 'references', diagnostics));
  const [alias, key, extra] = indexed?.steps ?? [];
  if (!indexed || typeof alias === 'object' || typeof key === 'string' || extra !== undefined) {
    const detail = 'Write NAME, NAME.ALIAS, or NAME.ALIAS[KEY] for a provider block that has for_each.';
    diagnostics.error('invalid-provider-reference', 'Invalid provider configuration reference', detail, range);
    return undefined;
  }
  checkProviderName(indexed.root, range, diagnostics);
  return { localName: indexed.root, alias, key, range };
}

function readVersion(attribute: Attribute, diagnostics: Diagnostics): ProviderRequirement['constraints'] {
  const text = constantString(attribute, diagnostics);
  const { range } = attribute.expression;
  return text !== undefined && readConstraints(text, range, diagnostics) ? [{ text, range }] : [];
}

function readSource(
  attribute: Attribute,
  diagnostics: Diagnostics,
): Pick<ProviderRequirement, 'source' | 'registry'> | undefined {
  const text = constantString(attribute, diagnostics);
  if (text === undefined) return undefined;
  const { source, registry } = parseProviderSource(text) ?? {};
  const [namespace, type] = source?.split('/').slice(-2) ?? [];
  if (source && namespace !== LEGACY_NAMESPACE && !type!.startsWith('terraform-'))
    return registry && text.split('/').length === 3 ? { source, registry } : { source };
  const detail =
    'A source is [HOST/]NAMESPACE/TYPE, such as "hashicorp/tls", without "terraform-provider-" before the type.';
  diagnostics.error('invalid-provider-source', 'Invalid provider source string', detail, attribute.expression.range);
  return undefined;
}

function readAliases(attribute: Attribute, localName: string, diagnostics: Diagnostics): string[] {
  return listItems(attribute, diagnostics).flatMap((item) => {
    const traversal = asTraversal(item);
    const [alias, extra] = traversal?.steps ?? [];
    if (traversal?.root === localName && alias?.kind !== 'index' && !extra) return alias?.name ?? [];
    const detail = `Each entry must have the form ${localName}.ALIAS.`;
    diagnostics.error('invalid-requirement', 'Invalid configuration_aliases value', detail, item.range);
    return [];
  });
}

/** One entry of `required_providers`. */
export function lowerRequirement(attribute: Attribute, diagnostics: Diagnostics): ProviderRequirement {
  const { name: localName, expression } = attribute;
  checkProviderName(localName, attribute.nameRange, diagnostics);
  let requirement = impliedRequirement(localName, expression.range);
  const entries = asMap(expression);
  if (!entries) return { ...requirement, constraints: readVersion(attribute, diagnostics) };

  for (const { key, value } of entries) {
    const keyValue = constantValue(key, diagnostics);
    const name = keyValue?.kind === 'string' ? keyValue.value : '';
    const entry: Attribute = { name, expression: value, nameRange: key.range, range: value.range };
    if (name === 'source') {
      requirement = { ...requirement, ...readSource(entry, diagnostics) };
    } else if (name === 'version') {
      requirement = { ...requirement, constraints: readVersion(entry, diagnostics) };
    } else if (name === 'configuration_aliases') {
      requirement = { ...requirement, configurationAliases: readAliases(entry, localName, diagnostics) };
    } else if (keyValue) {
      const detail =
        'An entry can hold only "source", "version" and "configuration_aliases". Settings go in a provider block.';
      diagnostics.error('invalid-requirement', 'Invalid required_providers object', detail, key.range);
    }
  }
  return requirement;
}

export interface LoweredProvider {
  readonly config: ProviderConfig;
  readonly constraints: ProviderRequirement['constraints'];
  /** An empty block is the old way for a module to say that it expects its caller's configuration. */
  readonly empty: boolean;
}

export function lowerProvider(declaration: Declaration, diagnostics: Diagnostics): LoweredProvider {
  const { labels, headerRange: range } = declaration.block;
  const localName = labels[0]!;
  checkProviderName(localName, range, diagnostics);
  const content = readOpen(declaration, providerShape, diagnostics);
  const { attributes, rest: body } = content;
  refuseReservedBlocks(content, ['lifecycle', 'locals'], 'provider', diagnostics);
  for (const { name, nameRange } of attributes.values()) {
    if (!reservedArguments.includes(name)) continue;
    const detail = `The name "${name}" is reserved here, and has no meaning yet.`;
    diagnostics.error('reserved-name', 'Reserved argument name in provider block', detail, nameRange);
  }

  const alias = constantString(attributes.get('alias'), diagnostics);
  if (alias !== undefined)
    checkName(alias, 'provider configuration alias', attributes.get('alias')?.range, diagnostics);
  const forEach = attributes.get('for_each')?.expression;
  if (forEach && alias === undefined) {
    const detail = 'A default configuration has exactly one instance. Add an "alias".';
    diagnostics.error('missing-alias', 'Alias required when using "for_each"', detail, forEach.range);
  }
  const version = attributes.get('version');
  if (version) {
    const summary = 'Version constraints inside provider configuration blocks are deprecated';
    diagnostics.warning('deprecated-syntax', summary, 'Move the constraint into required_providers.', version.range);
  }

  const contents = new Diagnostics();
  body.content({}, contents);
  return {
    config: { localName, alias, forEach, body, range },
    constraints: version ? readVersion(version, diagnostics) : [],
    empty: contents.errorCount === 0 && !version,
  };
}
