import { didYouMean, failure, isDiagnosticsError, type Range } from '@clusterkit/hcl/internal';
import type { ResourceName } from '../../address.ts';
import { TYPE_NOUNS } from '../../address.ts';
import { messageOf } from '../../failures.ts';
import type { Configuration, ProviderRequirement } from '../../module.ts';
import type { Environment, Provider, ProviderTable } from '../../provider/provider.ts';
import type { ResourceSchema } from '../../provider/schema.ts';
import { allowsPinned, requirementsOf } from '../../requirements.ts';
import type { State } from '../../state/state.ts';

export interface PoolOptions {
  readonly providers: ProviderTable;
  readonly directory: string;
  readonly env?: Environment;
  /** Holds the version constraints. */
  readonly configuration?: Configuration;
}

/** Starts providers as they are needed, and closes them all. */
export class ProviderPool {
  /** Set before the first provider starts, since it bears on which implementation runs. */
  state: State | undefined;
  /** Likewise. */
  plannedAt: number | undefined;
  private readonly tokenRenewals: Map<string, () => Promise<string>> = new Map();
  private readonly options: PoolOptions;
  private readonly requirements: readonly ProviderRequirement[];
  private readonly describers: Map<string, Promise<Provider>> = new Map();
  private readonly taken: Set<string> = new Set();
  private readonly started: Provider[] = [];

  constructor(options: PoolOptions) {
    this.options = options;
    this.requirements = requirementsOf(options.configuration);
  }

  /** A provider to ask for schemas and validation. */
  describer(source: string, range?: Range): Promise<Provider> {
    if (!this.describers.has(source)) this.describers.set(source, this.start(source, range));
    return this.describers.get(source)!;
  }

  /** A provider to configure. The first is the describer, so that most runs start each provider once. */
  take(source: string): Promise<Provider> {
    if (this.taken.has(source)) return this.start(source);
    this.taken.add(source);
    return this.describer(source);
  }

  async schema(source: string, { mode, type }: ResourceName, range?: Range): Promise<ResourceSchema> {
    const provider = await this.describer(source, range);
    const schema = provider.schema(mode, type);
    if (schema) return schema;
    const noun = TYPE_NOUNS[mode];
    const hint = didYouMean(type, provider.types(mode)).trim();
    const remedy = hint || (this.options.providers.remedy?.(source) ?? '');
    const detail = `The provider ${source} has no ${noun} "${type}". ${remedy}`.trim();
    throw failure('unknown-resource-type', `Invalid ${noun}`, detail, range);
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.started.map((provider) => provider.close()));
  }

  private async start(source: string, range?: Range): Promise<Provider> {
    const { providers, directory, configuration, env = {} } = this.options;
    const factory = providers.get(source, { configuration, state: this.state });
    if (!factory) {
      const detail = `The provider ${source} is not one of those that this program has. Check its source in required_providers.`;
      throw failure('unavailable-provider', 'Provider not available', detail, range);
    }
    const pins = this.requirements.flatMap((each) => (each.source === source ? each.constraints : []));
    try {
      const { plannedAt, tokenRenewals } = this;
      const provider = await factory({ directory, env, allowsVersion: allowsPinned(pins), plannedAt, tokenRenewals });
      this.started.push(provider);
      return provider;
    } catch (error) {
      if (isDiagnosticsError(error) && error.diagnostics[0]?.range) throw error;
      const summary = `Cannot use the provider ${source}`;
      const detail = `${messageOf(error)} ${providers.remedy?.(source) ?? ''}`.trim();
      throw failure('provider-failed', summary, detail, pins[0]?.range ?? range);
    }
  }
}
