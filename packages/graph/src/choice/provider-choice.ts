// Which implementation of a provider runs: the built-in one, or the real one as a plugin.
import { join } from 'node:path';
import { didYouMean, failure } from '@clusterkit/hcl/internal';
import { messageOf } from '../failures.ts';
import { groupBy } from '../grouping.ts';
import { LEGACY_NAMESPACE, parseProviderAddress, parseProviderSource } from '../provider-address.ts';
import type { Demand, Environment, Provider, ProviderFactory, ProviderTable } from '../provider/provider.ts';
import { allowsPinned, requirementsOf } from '../requirements.ts';
import type { ProviderNeed } from '../sources/providers/installer.ts';
import { LOCK_FILE, lockFor, readLockFile, type Lock, type LockFile } from '../sources/providers/lock-file.ts';

/** A provider that runs in process, from the npm package of this name. */
export interface PackagedProvider {
  readonly name: string;
  readonly factory: ProviderFactory;
}

export interface ChoiceOptions {
  readonly builtIn: ProviderTable;
  /** The sources in `builtIn`, to suggest for a misspelt one. */
  readonly builtInSources?: readonly string[];
  /** By source. Nothing else runs in their place. */
  readonly packages?: ReadonlyMap<string, PackagedProvider>;
  /** Built-in providers in whose place no plugin may run. */
  isExclusive(source: string): boolean;
  /** Built-in providers that have all that the real one has, in each version that they stand in for. */
  isComplete(source: string): boolean;
  /** Runs a provider's program. */
  plugin(program: string, source: string, cacheDirectory: string): ProviderFactory;
  readonly directory: string;
  /** Absolute. */
  readonly dataDirectory: string;
  /** `CLUSTERKIT_PLUGINS` and `CLUSTERKIT_BUILT_IN` list sources for which the choice is forced. Also locates the cache. */
  readonly env: Environment;
  /** Hears when a run passes over a built-in provider, or takes a plugin that nothing vouches for. */
  readonly onNotice?: (line: string) => void;
}

export interface Choice {
  readonly kind: 'built-in' | 'plugin' | 'package';
  readonly package?: PackagedProvider;
  /** Absent where there was nothing to choose from. */
  readonly reason?: string;
  readonly forced?: boolean;
}

const SETTINGS = { plugin: 'CLUSTERKIT_PLUGINS', 'built-in': 'CLUSTERKIT_BUILT_IN' } as const;
const INIT = 'Run "clusterkit init"';

type ForcedChoice = Choice & { readonly kind: keyof typeof SETTINGS };

function forcedChoices(env: Environment): Map<string, ForcedChoice> {
  const choices = new Map<string, ForcedChoice>();
  for (const kind of ['plugin', 'built-in'] as const) {
    for (const name of env[SETTINGS[kind]]?.match(/[^\s,]+/g) ?? []) {
      const source = parseProviderSource(name)?.source;
      if (source === undefined || (choices.get(source)?.kind ?? kind) !== kind) {
        const problem = source ? `is in ${SETTINGS.plugin} too` : 'is not a source such as tls or hashicorp/tls';
        throw failure('invalid-option', `Invalid ${SETTINGS[kind]}`, `${JSON.stringify(name)} ${problem}.`);
      }
      choices.set(source, { kind, reason: `${SETTINGS[kind]} says so`, forced: true });
    }
  }
  return choices;
}

/** Each source that the configuration or the state names, once. */
export function providerNeeds({ configuration, state }: Demand): Map<string, ProviderNeed> {
  const needs = new Map<string, ProviderNeed>();
  for (const [source, list] of groupBy(requirementsOf(configuration), (each) => each.source)) {
    const registry = list.find((each) => each.registry)?.registry;
    needs.set(source, {
      source,
      registry,
      constraints: list.flatMap((each) => each.constraints),
      range: list[0]!.range,
    });
  }
  for (const text of new Set(Array.from(state?.objects.values() ?? [], ({ provider }) => provider))) {
    const { source, registry } = parseProviderAddress(text) ?? {};
    if (source && !needs.has(source) && !source.startsWith(`${LEGACY_NAMESPACE}/`))
      needs.set(source, { source, registry, constraints: [] });
  }
  return needs;
}

/** A provider table over what is built in and what `init` has installed. */
export class ProviderChoice implements ProviderTable {
  private readonly options: ChoiceOptions;
  private readonly forced: ReadonlyMap<string, ForcedChoice>;
  /** By configuration, then source. An apply must keep to the implementation that made its plan. */
  private readonly chosen = new WeakMap<object, Map<string, Promise<ProviderFactory>>>();
  private readonly standingIn = new Set<string>();
  private lockFile: LockFile | undefined;

  constructor(options: ChoiceOptions) {
    this.options = options;
    this.forced = forcedChoices(options.env);
  }

  get(source: string, demand: Demand = {}): ProviderFactory {
    const key = demand.configuration ?? this;
    const factories = this.chosen.get(key) ?? new Map<string, Promise<ProviderFactory>>();
    this.chosen.set(key, factories);
    return async (context) => {
      if (!factories.has(source)) factories.set(source, this.factoryFor(source, demand));
      return (await factories.get(source)!)(context);
    };
  }

  remedy(source: string): string | undefined {
    if (this.standingIn.has(source)) return `${INIT} to install the real provider in place of the built-in one.`;
    const { builtInSources = [] } = this.options;
    if (builtInSources.includes(source)) return undefined;
    const nameOf = (text: string): string => text.replace(/^hashicorp\//, '');
    return didYouMean(nameOf(source), builtInSources.map(nameOf)).trim() || undefined;
  }

  /** With `upgrade`, the version in the lock file has no say. */
  async choose(source: string, demand: Demand, upgrade: boolean = false): Promise<Choice> {
    const builtIn = this.options.builtIn.get(source);
    const settled = this.settled(source, builtIn);
    if (settled) return settled;
    const need = this.needOf(source, demand);
    const allowed = allowsPinned(need.constraints);
    const locked = upgrade ? undefined : this.lockOf(need)?.version;
    const lacks = (what: string): Choice => ({ kind: 'plugin', reason: `the built-in one lacks ${what}` });
    const provider = await this.probe(builtIn!, allowed);
    if (!provider) return lacks(`a version that meets "${need.constraints.map(({ text }) => text).join(', ')}"`);
    try {
      if (locked !== undefined && allowed(locked)) {
        const minor = locked.replace(/^(\d+\.\d+).*/, '$1.');
        const alike = await this.probe(builtIn!, (version) => version.startsWith(minor));
        await alike?.close();
        if (!alike) return lacks(`version ${locked}, which is in ${LOCK_FILE}`);
        // The real one could do no more, so a plan is spared a second reading of its configuration.
        if (this.options.isComplete(source)) return { kind: 'built-in' };
      }
      const missing = await (await import('./coverage.ts')).firstMissing(provider, source, demand);
      return missing === undefined ? { kind: 'built-in' } : lacks(missing);
    } finally {
      await provider.close();
    }
  }

  /** The version that `init` has settled on, if it has. */
  lockOf({ source, registry }: ProviderNeed): Lock | undefined {
    return lockFor((this.lockFile ??= readLockFile(this.options.directory)), source, registry);
  }

  /** The choice, if it does not depend on what is asked. */
  private settled(source: string, builtIn: ProviderFactory | undefined): Choice | undefined {
    const forced = this.forced.get(source);
    const packaged = this.options.packages?.get(source);
    if (packaged && forced) {
      const detail = `${source} comes from the package ${packaged.name}. Take it out of the list.`;
      throw failure('invalid-option', `Invalid ${SETTINGS[forced.kind]}`, detail);
    }
    if (packaged) return { kind: 'package', package: packaged };
    const exclusive = builtIn !== undefined && this.options.isExclusive(source);
    if (forced && (forced.kind === 'plugin' ? exclusive : !builtIn)) {
      const detail = `${source} ${builtIn ? 'can only be built in here' : 'is not built in'}. Take it out of the list.`;
      throw failure('invalid-option', `Invalid ${SETTINGS[forced.kind]}`, detail);
    }
    if (forced) return forced;
    if (!builtIn) return { kind: 'plugin' };
    return exclusive ? { kind: 'built-in' } : undefined;
  }

  private needOf(source: string, { configuration }: Demand): ProviderNeed {
    return providerNeeds({ configuration }).get(source) ?? { source, constraints: [] };
  }

  /** Undefined when the provider stands in for no version that is allowed. */
  private async probe(
    factory: ProviderFactory,
    allowsVersion: (version: string) => boolean,
  ): Promise<Provider | undefined> {
    const { directory, env } = this.options;
    try {
      return await factory({ directory, env, allowsVersion });
    } catch {
      // A provider that fails whatever the version has another trouble, which this passes on.
      await (await factory({ directory, env, allowsVersion: () => true })).close();
      return undefined;
    }
  }

  private async factoryFor(source: string, demand: Demand): Promise<ProviderFactory> {
    const builtIn = this.options.builtIn.get(source);
    const settled = this.settled(source, builtIn);
    if (settled?.package) {
      const [pin] = this.needOf(source, demand).constraints;
      if (!pin) return settled.package.factory;
      const detail = `npm decides the version of ${settled.package.name}. Move this constraint to package.json.`;
      throw failure('invalid-provider-package', `Cannot constrain the version of ${source}`, detail, pin.range);
    }
    // With no plugin to turn to there is nothing to weigh: the built-in one refuses by name whatever it lacks.
    if (!settled && !this.lockOf({ source, constraints: [] })) {
      this.standingIn.add(source);
      return builtIn!;
    }
    const { kind, reason, forced } = settled ?? (await this.choose(source, demand));
    if (kind === 'built-in') return builtIn!;
    const line = `${source} runs as a plugin, because ${reason}.`;
    // Loaded only now, as a run without plugins has no use for it.
    const cacheDirectory = (await import('@clusterkit/artifacts')).cacheDirectoryFor(this.options.env);
    const program = await this.programOf(this.needOf(source, demand), cacheDirectory).catch((error: unknown) => {
      throw reason ? new Error(`${line} ${messageOf(error)}`) : error;
    });
    if (reason && !forced) this.options.onNotice?.(line);
    return this.options.plugin(program, source, cacheDirectory);
  }

  private async programOf(need: ProviderNeed, cacheDirectory: string): Promise<string> {
    const { directory, dataDirectory, env, onNotice } = this.options;
    const [{ readCliConfig }, { admits, contentHash, findProgram, packageFolder }] = await Promise.all([
      import('../sources/cli-config.ts'),
      import('../sources/providers/package.ts'),
    ]);
    const override = readCliConfig({ directory, env }).overrides.get(need.source);
    const lock = override === undefined ? this.lockOf(need) : undefined;
    const folder = override ?? (lock && packageFolder(join(dataDirectory, 'providers'), lock));
    const program = folder && (await findProgram(folder, need.source));
    if (!program)
      throw new Error(
        override ? `dev_overrides names ${override}, which does not hold it.` : `It is not installed. ${INIT}.`,
      );
    if (!lock) onNotice?.(`${need.source} runs from ${folder}, as dev_overrides says.`);
    else if (!allowsPinned(need.constraints)(lock.version))
      throw new Error(
        `${LOCK_FILE} has version ${lock.version}, which the constraints exclude. Run "clusterkit init -upgrade".`,
      );
    else if (!admits(lock.hashes, [await contentHash(folder, cacheDirectory)]))
      throw new Error(`The installed package has none of the checksums in ${LOCK_FILE}. ${INIT} to install it again.`);
    return program;
  }
}
