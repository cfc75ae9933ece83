import type { Diagnostics, Range } from '@clusterkit/hcl';
import type { ProviderReference, Repetition } from '../module.ts';
import { place } from './arguments.ts';
import type { Folder } from './folder.ts';
import type { PendingCall } from './module-call.ts';
import { impliedRequirement, providerText } from './provider.ts';

const written = ({ source, start, end }: Range): string => source.text.slice(start, end).replace(/\s/g, '');

/** A reference has a key exactly when the provider block has `for_each`. */
export function checkProviderKeys({ module, calls }: Folder, diagnostics: Diagnostics): void {
  const check = (reference: ProviderReference, repetition: Repetition | undefined, user: string): void => {
    const name = providerText(reference);
    const forEach = module.providers.get(name)?.forEach;
    if ((forEach === undefined) !== (reference.key === undefined)) {
      const detail = forEach
        ? `The provider block ${name} has for_each, so choose one instance, as in ${name}[each.key].`
        : `Only a provider block of this module that has for_each takes a key, and ${name} is not one.`;
      diagnostics.error(
        'invalid-provider-reference',
        `Invalid ${user} provider configuration`,
        detail,
        reference.range,
      );
    } else if (
      forEach?.references.length &&
      repetition &&
      written(forEach.range) === written(repetition.expression.range)
    ) {
      const detail = `Removing a key would remove the provider instance along with the ${user} that it still has to destroy. Give the provider a superset of the keys.`;
      diagnostics.warning(
        'provider-lifetime',
        `Provider configuration for_each matches ${user}`,
        detail,
        forEach.range,
      );
    }
  };
  for (const { provider, repetition } of module.resources.values()) check(provider, repetition, 'resource');
  for (const { providers, repetition } of calls) {
    for (const { inParent } of providers) check(inParent, repetition, 'module');
  }
}

function sourceOf({ module }: Folder, { localName, range }: ProviderReference): string {
  return (module.requiredProviders.get(localName) ?? impliedRequirement(localName, range)).source;
}

function declares({ terraform, providers }: Folder, reference: ProviderReference): boolean {
  const requirement = terraform.requirements.get(reference.localName);
  if (providers.has(providerText(reference))) return true;
  return reference.alias === undefined
    ? requirement !== undefined
    : !!requirement?.configurationAliases.includes(reference.alias);
}

export function checkPassedProviders(call: PendingCall, parent: Folder, child: Folder, diagnostics: Diagnostics): void {
  for (const { inChild, inParent } of call.providers) {
    const name = providerText(inChild);
    const own = child.providers.get(name);
    const [given, wanted] = [sourceOf(parent, inParent), sourceOf(child, inChild)];
    if (own && !own.empty) {
      const detail = `The module configures ${name} itself, at ${place(own.config.range)}. Remove that block, or this entry.`;
      diagnostics.error('provider-passing', 'Cannot override provider configuration', detail, inChild.range);
    } else if (given !== wanted) {
      const detail = `Here ${inParent.localName} is ${given}, but in the module ${inChild.localName} is ${wanted}. Make the required_providers of the two agree.`;
      diagnostics.error('provider-passing', 'Provider type mismatch', detail, inChild.range);
    } else if (!declares(child, inChild)) {
      const detail = `The module does not list ${name} in its required_providers, so it is taken to be ${wanted}.`;
      const severity = wanted.startsWith('hashicorp/') || inChild.localName === 'terraform' ? 'warning' : 'error';
      diagnostics[severity]('undeclared-provider', 'Reference to undefined provider', detail, inChild.range);
    }
  }

  const passed = new Set(call.providers.map(({ inChild }) => providerText(inChild)));
  for (const [localName, { configurationAliases }] of child.terraform.requirements) {
    for (const alias of configurationAliases) {
      const name = providerText({ localName, alias });
      if (passed.has(name) || child.providers.get(name)?.empty === false) continue;
      const detail = `The module expects a configuration for ${name}. Add providers = { ${name} = … } to this block.`;
      diagnostics.error('provider-passing', 'Missing required provider configuration', detail, call.range);
    }
  }
}

/** `ownProvider` is a provider block with settings in the called module, or in any below it. */
export function checkRepeatable(
  { repetition, dependsOn }: PendingCall,
  ownProvider: Range | undefined,
  diagnostics: Diagnostics,
): void {
  const range = repetition?.expression.range ?? dependsOn[0]?.range;
  if (!ownProvider || !range) return;
  const detail = `The module configures a provider itself, at ${place(ownProvider)}. Move that block to the root module and pass it in with "providers".`;
  diagnostics.error(
    'provider-passing',
    'Module is incompatible with count, for_each, enabled and depends_on',
    detail,
    range,
  );
}

/** What holds for any folder that another module calls. */
export function checkChildFolder({ module, providers }: Folder, diagnostics: Diagnostics): void {
  for (const { range } of module.imports) {
    const detail =
      'Import blocks work only in the root module. Move it there, and put the module\'s address before "to".';
    diagnostics.error('invalid-import', 'Invalid import configuration', detail, range);
  }
  for (const { config, empty } of providers.values()) {
    if (!empty) continue;
    const detail =
      'Remove it, and list the provider in required_providers, with configuration_aliases if it has an alias.';
    diagnostics.warning('deprecated-syntax', 'Redundant empty provider block', detail, config.range);
  }
}
