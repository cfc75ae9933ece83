import { resolve } from 'node:path';
import { Diagnostics } from '@clusterkit/hcl';
import type { Diagnostic, Value } from '@clusterkit/hcl';
import type { Configuration, InputValue, Module } from '../module.ts';
import type { TestFile } from '../testing/suite.ts';
import { collectDeclarations } from './declarations.ts';
import { EarlyScope, type EarlyContext } from './early-scope.ts';
import { diskTree, memoryTree, type FileTree } from './files.ts';
import { lowerNames, parseFolder } from './folder.ts';
import {
  installedLocation,
  manifestFile,
  modulesFolder,
  notInstalled,
  parseManifest,
  staleness,
  type ManifestRecord,
} from './manifest.ts';
import { ModuleTree, type ModuleLocator } from './module-tree.ts';
import { reporting } from './reporting.ts';
import { readSettings, stateSettingsOf, type Settings } from './settings.ts';
import { lowerTerraformBlocks } from './terraform-block.ts';

export type Inputs = ReadonlyMap<string, InputValue>;

export interface LoadOptions {
  /** The absolute folder of the root module. */
  readonly directory: string;
  /** The `files` of an earlier load. With them, no configuration is read from disk. */
  readonly files?: ReadonlyMap<string, string>;
  /** Where `init` puts modules. `.terraform` by default. */
  readonly dataDirectory?: string;
  /** For the runs, and for module sources and the backend. A function is called once, with the root's variables. */
  readonly inputs?: Inputs | ((variables: Module['variables']) => Inputs | Promise<Inputs>);
  /** Also reads the test files of the root module's folder and of this one, usually `tests`, and their modules. */
  readonly testDirectory?: string;
  readonly workspace?: string;
  readonly workingDirectory?: string;
  readonly homeDirectory?: string;
  readonly onWarning?: (warning: Diagnostic) => void;
}

export interface TerraformConfiguration extends Configuration {
  readonly settings: Settings;
  /** What the `inputs` option came to. */
  readonly inputs: Inputs;
  /** Empty without a `testDirectory`. */
  readonly tests: readonly TestFile[];
}

function treeOf({ directory, files }: LoadOptions): FileTree {
  return files ? memoryTree(files) : diskTree(directory);
}

function contextOf(options: LoadOptions, diagnostics: Diagnostics): EarlyContext {
  const directory = resolve(options.directory);
  const { workingDirectory = directory, workspace = 'default', homeDirectory } = options;
  return { directory, workingDirectory, workspace, homeDirectory, diagnostics };
}

async function inputsOf({ inputs }: LoadOptions, variables: Module['variables']): Promise<Inputs> {
  return typeof inputs === 'function' ? inputs(variables) : (inputs ?? new Map());
}

function manifestLocator(options: LoadOptions, tree: FileTree, texts: Map<string, string>): ModuleLocator {
  const folder = modulesFolder(options.directory, options.dataDirectory);
  let records: Map<string, ManifestRecord> | undefined;
  const read = (): Map<string, ManifestRecord> => {
    const text = tree.read(options.files ? manifestFile : `${folder}/modules.json`, new Diagnostics())?.text;
    if (text !== undefined) texts.set(manifestFile, text);
    return parseManifest(text);
  };
  return {
    async locate(request) {
      const record = (records ??= read()).get(request.key);
      if (!record) throw notInstalled(request);
      const stale = staleness(record, request);
      const location = installedLocation(options.directory, folder, record);
      if (stale !== undefined || !tree.list(location.directory)) throw notInstalled(request, stale);
      return location;
    },
  };
}

/** `loadTerraform`, with another way to find the modules that are not local. */
export function loadWith(options: LoadOptions, locator?: ModuleLocator): Promise<TerraformConfiguration> {
  return reporting(options.onWarning, async (diagnostics) => {
    const context = contextOf(options, diagnostics);
    const tree = treeOf(options);
    const modules = new ModuleTree(tree, context);
    const folder = modules.folder('.');
    if (!folder) return undefined;
    const inputs = await inputsOf(options, folder.module.variables);
    const scopeFor = (own: Diagnostics): EarlyScope =>
      new EarlyScope(folder.module, async (name) => inputs.get(name)?.value, { ...context, diagnostics: own });
    const scope = scopeFor(diagnostics);
    const settings = await readSettings(folder.terraform, scopeFor, diagnostics);
    if (diagnostics.errorCount > 0) return undefined;
    const finder = locator ?? manifestLocator(options, tree, modules.texts);
    const root = await modules.link(folder, scope, finder);
    const stateSettings = stateSettingsOf(folder.terraform);
    const loaded = { root, directory: context.directory, files: modules.texts, stateSettings, settings, inputs };
    if (options.testDirectory === undefined) return { ...loaded, tests: [] };
    const { loadTestFiles } = await import('../testing/test-files.ts');
    const tests = await loadTestFiles(
      tree,
      options.testDirectory,
      (call, names) => modules.linkAlternative(call, { folder, scope, names }, finder),
      diagnostics,
    );
    return { ...loaded, tests };
  });
}

/** Reads a folder of Terraform files and the modules that it calls. Rejects with a `DiagnosticsError`. */
export function loadTerraform(options: LoadOptions): Promise<TerraformConfiguration> {
  return loadWith(options);
}

/**
 * Only where the state is, for commands that need no more. Mistakes that cannot bear on that are passed over, so
 * that a state can be looked at while its configuration is broken.
 */
export function loadSettings(options: LoadOptions): Promise<Settings> {
  return reporting(options.onWarning, async (diagnostics) => {
    const files = parseFolder(treeOf(options), '.', new Map(), diagnostics);
    if (diagnostics.errorCount > 0) return undefined;
    const terraform = lowerTerraformBlocks(files, diagnostics);
    let inputs: Promise<Inputs> | undefined;
    const scopeFor = (own: Diagnostics): EarlyScope => {
      const unrelated = new Diagnostics();
      const names = lowerNames(collectDeclarations(files, unrelated), unrelated);
      const supply = async (name: string): Promise<Value | undefined> =>
        (await (inputs ??= inputsOf(options, names.variables))).get(name)?.value;
      return new EarlyScope({ ...names, directory: '.' }, supply, contextOf(options, own));
    };
    return readSettings(terraform, scopeFor, diagnostics);
  });
}
