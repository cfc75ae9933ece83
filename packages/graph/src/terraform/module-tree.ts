// Follows module calls from the root folder, and links the lowered folders into one Module.
import { posix } from 'node:path';
import { failure } from '@clusterkit/hcl';
import type { Range, Value } from '@clusterkit/hcl';
import { collect } from '../failures.ts';
import type { Module, ModuleCall } from '../module.ts';
import { parseConstraints } from '../versions.ts';
import { EarlyScope, type EarlyContext } from './early-scope.ts';
import type { FileTree } from './files.ts';
import { lowerFolder, parseFolder, type Folder } from './folder.ts';
import type { PackageLocation, PackageRequest } from './manifest.ts';
import { checkArguments, type PendingCall } from './module-call.ts';
import { parseModuleSource, type LocalSource } from './module-source.ts';
import { checkChildFolder, checkPassedProviders, checkRepeatable } from './provider-passing.ts';
import { providerText } from './provider.ts';
import { warnOfIgnoredSettings } from './settings.ts';

const maxDepth = 100;
const maxCalls = 200_000;

/** Finds the modules that are not local: in the manifest, or by installing them. */
export interface ModuleLocator {
  /** Rejects with a `DiagnosticsError`. */
  locate(request: PackageRequest): Promise<PackageLocation>;
  /** If present, it hears of every local call, however often a folder is used. */
  noteLocal?(key: string, source: LocalSource, directory: string): void;
}

/** One folder at one place in the tree of calls. */
interface Site {
  readonly folder: Folder;
  readonly scope: EarlyScope;
  readonly names: readonly string[];
  readonly packageRoot?: string;
  readonly parent?: Site;
}

interface Linked {
  readonly module: Module;
  /** The same wherever it is called from: every source below it is a constant local path. */
  readonly shareable: boolean;
  readonly ownProvider?: Range;
  readonly callCount: number;
}

const isConstant = ({ source, version }: PendingCall): boolean => source.expression.references.length === 0 && !version;

/** A passed configuration takes the place of the empty block that stood in for it. */
function withoutProxies(module: Module, call: PendingCall): Module {
  const passed = new Set(call.providers.map(({ inChild }) => providerText(inChild)));
  const providers = new Map([...module.providers].filter(([name]) => !passed.has(name)));
  return providers.size === module.providers.size ? module : { ...module, providers };
}

export class ModuleTree {
  /** The text of every file that was read. */
  readonly texts = new Map<string, string>();
  readonly #tree: FileTree;
  readonly #context: EarlyContext;
  /** Undefined for a folder with errors. */
  readonly #folders = new Map<string, Folder | undefined>();
  readonly #shared = new Map<string, Linked>();
  #callCount = 0;

  constructor(tree: FileTree, context: EarlyContext) {
    this.#tree = tree;
    this.#context = context;
  }

  /** Reads and lowers a folder once. `calledAt` is absent for the root. */
  folder(directory: string, calledAt?: Range): Folder | undefined {
    if (this.#folders.has(directory)) return this.#folders.get(directory);
    const { diagnostics } = this.#context;
    const errors = diagnostics.errorCount;
    const files = parseFolder(this.#tree, directory, this.texts, diagnostics, calledAt);
    const folder = diagnostics.errorCount === errors ? lowerFolder(directory, files, diagnostics) : undefined;
    if (folder && calledAt) {
      checkChildFolder(folder, diagnostics);
      warnOfIgnoredSettings(folder.terraform, diagnostics);
    }
    this.#folders.set(directory, diagnostics.errorCount === errors ? folder : undefined);
    return this.#folders.get(directory);
  }

  async link(root: Folder, scope: EarlyScope, locator: ModuleLocator): Promise<Module> {
    return (await this.#link({ folder: root, scope, names: [] }, locator)).module;
  }

  /** A module that a test runs in place of `root`, and that may therefore call it. */
  async linkAlternative(
    call: PendingCall,
    root: Pick<Site, 'folder' | 'scope' | 'names'>,
    locator: ModuleLocator,
  ): Promise<{ source: string; local: boolean; module: Module } | undefined> {
    const found = await this.#find(call, root, locator, true);
    return (
      found && { source: found.source, local: found.local, module: (await this.#link(found.site, locator)).module }
    );
  }

  async #link(site: Site, locator: ModuleLocator): Promise<Linked> {
    const { folder } = site;
    const key = `${folder.module.directory}\0${site.packageRoot}`;
    const shared = this.#shared.get(key);
    if (shared) {
      this.#callCount += shared.callCount;
      return shared;
    }

    const { diagnostics } = this.#context;
    const before = this.#callCount;
    const calls = new Map<string, ModuleCall>();
    let shareable = locator.noteLocal === undefined;
    let ownProvider = [...folder.providers.values()].find(({ empty }) => !empty)?.config.range;
    for (const pending of folder.calls) {
      const found = await this.#find(pending, site, locator);
      if (!found) continue;
      const child = await this.#link(found.site, locator);
      this.#countCall(pending);
      checkArguments(pending, child.module.variables, diagnostics);
      checkPassedProviders(pending, folder, found.site.folder, diagnostics);
      checkRepeatable(pending, child.ownProvider, diagnostics);
      shareable &&= child.shareable && found.local && isConstant(pending);
      ownProvider ??= child.ownProvider;
      const { name, repetition, dependsOn, providers, range } = pending;
      const { source, versionConstraint } = found;
      const inputs = new Map(Array.from(pending.arguments, ([input, { expression }]) => [input, expression]));
      const module = withoutProxies(child.module, pending);
      calls.set(name, { name, source, versionConstraint, module, inputs, repetition, dependsOn, providers, range });
    }
    const linked = { module: { ...folder.module, calls }, shareable, ownProvider, callCount: this.#callCount - before };
    if (shareable) this.#shared.set(key, linked);
    return linked;
  }

  #countCall({ range }: PendingCall): void {
    if (++this.#callCount <= maxCalls) return;
    const detail = `Counting the calls inside each module once for every use of it, there are more than ${maxCalls}.`;
    throw failure('too-many-modules', 'Too many module calls', detail, range);
  }

  /** Undefined after an error. */
  async #find(
    call: PendingCall,
    parent: Site,
    locator: ModuleLocator,
    detached: boolean = false,
  ): Promise<{ site: Site; source: string; versionConstraint?: string; local: boolean } | undefined> {
    const { diagnostics } = this.#context;
    const errors = diagnostics.errorCount;
    const source = await parent.scope.text(call.source);
    const versionConstraint = await parent.scope.text(call.version);
    // A variable that failed for an earlier call has been reported already.
    if (diagnostics.errorCount > errors || (source === undefined && errors > 0)) return undefined;

    const location = await this.#locate(call, source ?? '', versionConstraint, parent, locator).catch(
      (error: unknown) => collect(error, diagnostics),
    );
    if (!location) return undefined;
    if (!detached) refuseEndlessNesting(call, location.directory, parent);
    const folder = this.folder(location.directory, call.source.expression.range);
    if (!folder || source === undefined) return undefined;

    const supply = async (name: string): Promise<Value | undefined> => {
      const argument = call.arguments.get(name);
      return argument && parent.scope.evaluate(argument.expression);
    };
    const scope = new EarlyScope(folder.module, supply, this.#context);
    const site = {
      folder,
      scope,
      names: [...parent.names, call.name],
      packageRoot: location.packageRoot,
      parent: detached ? undefined : parent,
    };
    return { site, source, versionConstraint, local: location.local };
  }

  async #locate(
    call: PendingCall,
    text: string,
    version: string | undefined,
    parent: Site,
    locator: ModuleLocator,
  ): Promise<PackageLocation & { local: boolean }> {
    const { range } = call.source.expression;
    const key = [...parent.names, call.name].join('.');
    const source = parseModuleSource(text, range);
    if (version !== undefined && source.kind !== 'registry') {
      const detail = 'Only a module from a registry has a "version". Remove it; a git source takes "?ref=" instead.';
      throw failure('invalid-module-source', 'Invalid registry module source address', detail, call.version?.range);
    }
    if (source.kind !== 'local') {
      const constraints = version ? parseConstraints(version, call.version?.expression.range) : [];
      return { ...(await locator.locate({ key, source, constraints, range: call.range })), local: false };
    }

    const { packageRoot } = parent;
    const directory = posix.join(parent.folder.module.directory, source.path).replace(/\/$/, '');
    if (packageRoot !== undefined && !`${directory}/`.startsWith(`${packageRoot}/`)) {
      const detail = 'A module that was downloaded can use only the folders of its own package.';
      throw failure('invalid-module-source', 'Local module path escapes module package', detail, range);
    }
    locator.noteLocal?.(key, source, directory);
    return { directory, packageRoot, local: true };
  }
}

/** Ends the load, as every further call would repeat the mistake. */
function refuseEndlessNesting(call: PendingCall, directory: string, parent: Site): void {
  const chain = (): string =>
    [...parent.names, call.name]
      .slice(0, 8)
      .map((name) => `module.${name}`)
      .join('.');
  const { range } = call.source.expression;
  // A computed source may call its own folder and still come to an end.
  for (let site: Site | undefined = parent; site && isConstant(call); site = site.parent) {
    if (site.folder.module.directory !== directory) continue;
    const detail = `${chain()} calls the folder "${directory}", which it is already inside. Move the shared part to a module of its own.`;
    throw failure('module-cycle', 'Module contains itself', detail, range);
  }
  if (parent.names.length < maxDepth) return;
  const detail = `${chain()} goes on for more than ${maxDepth} levels. Look for a module that calls itself.`;
  throw failure('module-cycle', 'Modules are nested too deeply', detail, range);
}
