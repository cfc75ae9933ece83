import { failure, stringType, unmarkDeep, type Diagnostics, type Range, type Value } from '@clusterkit/hcl';
import { keyText, type InstanceKey } from '../../address.ts';
import type { Provider } from '../../provider/provider.ts';
import type { ProviderNode } from '../graph/nodes.ts';
import { evaluateAs } from './conversion.ts';
import type { Subject, Walk } from './walk.ts';
import { markSensitive } from '../../schema/index.ts';
import { markLogin } from '../providers/calls.ts';

export interface ProviderInstance {
  readonly provider: Provider;
  readonly address: string;
  readonly key: InstanceKey;
  /** What it was configured with, marks and all. */
  readonly settings?: Value;
}

/** The providers of one walk, by configuration and key. */
export class ConfiguredProviders {
  private readonly walk: Walk;
  private readonly byNode: Map<ProviderNode, Map<InstanceKey, ProviderInstance>> = new Map();

  constructor(walk: Walk) {
    this.walk = walk;
  }

  configure(node: ProviderNode): Promise<boolean> {
    const { walk } = this;
    const { run, settings } = walk;
    const instances = new Map<InstanceKey, ProviderInstance>();
    this.byNode.set(node, instances);
    return run.operate(node.text, async (diagnostics) => {
      // A module with a provider configuration cannot be repeated, so it has one instance at most.
      const [instance] = walk.instancesOf(node.place);
      if (!instance) return;
      const expression = node.config?.forEach;
      const members = walk.members(expression && { kind: 'for_each', expression }, walk.scope(instance), diagnostics);
      const describing = settings.phase === 'validate' || settings.phase === 'inspect';
      for (const member of members ?? []) {
        const real = await (describing ? run.pool.describer(node.source) : run.pool.take(node.source));
        const provider = node.config?.standIn?.(real) ?? real;
        const identity = { provider, address: node.address, key: member.key };
        instances.set(member.key, identity);
        if (describing && (settings.phase === 'inspect' || !node.config)) continue;
        const marked = node.body.evaluate(walk.scope(instance, member), diagnostics);
        diagnostics.throwIfFailed();
        instances.set(member.key, { ...identity, settings: marked });
        const config = unmarkDeep(marked);
        const site = run.site({ range: node.range, body: node.config && node.body }, diagnostics);
        const login = node.config ? markLogin(markSensitive(provider.configSchema, marked)) : marked;
        site.conceal(login);
        run.secrets.add(login);
        await site.ask('Invalid provider configuration', () => provider.validateConfig(config, site));
        if (!describing) await site.ask('Cannot configure the provider', () => provider.configure(config, site));
      }
    });
  }

  any(node: ProviderNode): Provider | undefined {
    const [first] = this.byNode.get(node)?.values() ?? [];
    return first?.provider;
  }

  /** The provider that the configuration picks for an instance. */
  for({ node, instance, member, address }: Subject, diagnostics: Diagnostics): ProviderInstance {
    const { key } = node.route;
    if (!key) return this.at(node.route.node, undefined, address, node.range);
    let holder = instance;
    while (key.call && holder.place.caller !== key.call) holder = holder.parent!;
    const scope = key.call ? this.walk.scope(holder.parent!, holder.member) : this.walk.scope(instance, member);
    const value = evaluateAs(key.expression, stringType, 'provider key', scope, diagnostics);
    if (value.kind === 'string' && value.marks === 0) {
      return this.at(node.route.node, value.value, address, key.expression.range);
    }
    const detail = 'The key must be known while planning, and neither sensitive nor ephemeral.';
    throw failure('invalid-provider-key', 'Invalid provider instance key', detail, key.expression.range);
  }

  at(node: ProviderNode, key: InstanceKey, user: Subject['address'], range: Range | undefined): ProviderInstance {
    const instances = this.byNode.get(node);
    const found = instances?.get(node.config?.forEach ? key : undefined);
    if (!found) {
      const detail = `${user.text} needs ${node.text}${keyText(key)}, which is not in the configuration. A provider instance must stay until all its objects are destroyed.`;
      throw failure('missing-provider-config', 'Provider instance not present', detail, range);
    }
    const substitute = this.walk.run.options.harness?.substitute?.(user, found.provider);
    return substitute ? { ...found, provider: substitute } : found;
  }
}
