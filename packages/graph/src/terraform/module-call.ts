import { asMap, didYouMean } from '@clusterkit/hcl/internal';
import type { Attribute, BodyShape, Diagnostics, Range } from '@clusterkit/hcl/internal';
import type { Module, ModuleCall } from '../module.ts';
import { checkName, place, traversalList } from './arguments.ts';
import { lifecycleLayers, readOpen, refuseReservedBlocks, type Declaration } from './declarations.ts';
import { providerText, readProviderReference } from './provider.ts';
import { lowerRepetition } from './repetition.ts';

export const callShape: BodyShape = {
  attributes: ['source', 'version', 'count', 'for_each', 'depends_on', 'providers'],
  required: ['source'],
  blocks: new Map([
    ['_', []],
    ['lifecycle', []],
    ['locals', []],
    ['provider', ['type']],
  ]),
};

/** A call whose module has not been found yet. */
export interface PendingCall extends Pick<ModuleCall, 'name' | 'repetition' | 'dependsOn' | 'providers' | 'range'> {
  readonly source: Attribute;
  readonly version?: Attribute;
  readonly arguments: ReadonlyMap<string, Attribute>;
}

export function readPassedProviders({ expression }: Attribute, diagnostics: Diagnostics): ModuleCall['providers'] {
  const pairs = asMap(expression);
  if (!pairs) {
    const detail = '"providers" takes a map that is written out in braces, such as { aws = aws.west }.';
    diagnostics.error('static-map-required', 'Invalid expression', detail, expression.range);
  }
  const seen = new Map<string, Range>();
  return (pairs ?? []).flatMap(({ key, value }) => {
    const inChild = readProviderReference(key, diagnostics);
    const inParent = readProviderReference(value, diagnostics);
    if (!inChild || !inParent) return [];
    const name = providerText(inChild);
    const first = seen.get(name);
    if (first) {
      const detail = `${name} already gets a configuration at ${place(first)}. Remove one.`;
      diagnostics.error('duplicate-declaration', 'Duplicate provider address', detail, key.range);
    }
    if (inChild.key) {
      const detail = 'The name on the left cannot have an instance key.';
      diagnostics.error('invalid-provider-reference', 'Invalid module provider configuration', detail, key.range);
    }
    seen.set(name, key.range);
    return { inChild, inParent };
  });
}

export function lowerCall(declaration: Declaration, diagnostics: Diagnostics): PendingCall | undefined {
  const { labels, labelRanges, headerRange } = declaration.block;
  const name = labels[0]!;
  checkName(name, 'module instance name', labelRanges[0], diagnostics);
  const content = readOpen(declaration, callShape, diagnostics);
  refuseReservedBlocks(content, ['locals', 'provider'], 'module', diagnostics);
  const source = content.attributes.get('source');
  const providers = content.attributes.get('providers');
  if (!source) return undefined;
  return {
    name,
    source,
    version: content.attributes.get('version'),
    arguments: content.rest.justAttributes(diagnostics),
    repetition: lowerRepetition(
      content,
      lifecycleLayers(content, { attributes: ['enabled'] }, diagnostics),
      diagnostics,
    ),
    dependsOn: traversalList(content.attributes.get('depends_on'), diagnostics),
    providers: providers ? readPassedProviders(providers, diagnostics) : [],
    range: headerRange,
  };
}

export function checkArguments(call: PendingCall, variables: Module['variables'], diagnostics: Diagnostics): void {
  for (const { name, nameRange } of call.arguments.values()) {
    if (variables.has(name)) continue;
    const detail = `An argument named "${name}" is not expected here: the module declares no such variable.${didYouMean(name, variables.keys())}`;
    diagnostics.error('unsupported-argument', 'Unsupported argument', detail, nameRange);
  }
  for (const variable of variables.values()) {
    if (variable.default !== undefined || call.arguments.has(variable.name)) continue;
    const detail = `The argument "${variable.name}" is required, as its variable at ${place(variable.range)} has no default.`;
    diagnostics.error('missing-argument', 'Missing required argument', detail, call.range);
  }
}
