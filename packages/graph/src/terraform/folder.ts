import { posix } from 'node:path';
import type { Block, Diagnostics, Range } from '@clusterkit/hcl';
import { resourceText } from '../address.ts';
import type { Check, Module, ProviderRequirement, Resource } from '../module.ts';
import { collectDeclarations, reportDuplicate, type Declarations, type ParsedFile } from './declarations.ts';
import { configurationFiles, parseFile, type FileTree } from './files.ts';
import { lowerCall, type PendingCall } from './module-call.ts';
import { lowerOutput, lowerVariable } from './named-values.ts';
import { checkProviderKeys } from './provider-passing.ts';
import { impliedRequirement, lowerProvider, providerText, type LoweredProvider } from './provider.ts';
import { lowerImports, lowerMoved, lowerRemoved } from './refactoring.ts';
import { lowerCheck, lowerResource } from './resource.ts';
import { checkRequiredVersion, lowerTerraformBlocks, type TerraformBlocks } from './terraform-block.ts';

/** One folder, lowered as far as that is possible without knowing who calls it. */
export interface Folder {
  readonly module: Omit<Module, 'calls'>;
  readonly calls: readonly PendingCall[];
  readonly providers: ReadonlyMap<string, LoweredProvider>;
  readonly terraform: TerraformBlocks;
}

/** Adds the text of each file to `texts`. */
export function parseFolder(
  tree: FileTree,
  directory: string,
  texts: Map<string, string>,
  diagnostics: Diagnostics,
  range?: Range,
): ParsedFile[] {
  const names = tree.list(directory);
  if (!names) {
    const detail = `The folder ${directory} does not exist or cannot be read.`;
    diagnostics.error('unreadable-module', 'Unreadable module directory', detail, range);
  }
  const files = configurationFiles(names ?? []);
  // Without a file, a module would be missing from a saved plan instead of empty.
  if (files.length === 0 && directory !== '.') texts.set(posix.join(directory, '.empty'), '');
  return files.flatMap(({ name, override }) => {
    const source = tree.read(posix.join(directory, name), diagnostics, range);
    if (!source) return [];
    texts.set(source.name, source.text);
    return { body: parseFile(source, diagnostics), override };
  });
}

function byName<Item extends { readonly name: string }>(items: readonly Item[]): Map<string, Item> {
  return new Map(items.map((item) => [item.name, item]));
}

export function lowerNames(declared: Declarations, diagnostics: Diagnostics): Pick<Module, 'variables' | 'locals'> {
  return {
    variables: byName(declared.of('variable').map((variable) => lowerVariable(variable, diagnostics))),
    locals: byName(
      Array.from(declared.locals.values(), ({ name, expression, range }) => ({ name, value: expression, range })),
    ),
  };
}

function lowerResources(declared: Declarations, diagnostics: Diagnostics): Pick<Module, 'resources' | 'checks'> {
  const resources = new Map<string, Resource>();
  const checks = new Map<string, Check>();
  for (const declaration of ['resource', 'data', 'ephemeral'].flatMap((type) => declared.of(type))) {
    const resource = lowerResource(declaration, diagnostics);
    resources.set(resourceText(resource), resource);
  }
  for (const { block } of declared.of('check')) {
    const { check, data } = lowerCheck(block, diagnostics);
    checks.set(check.name, check);
    if (!data) continue;
    const resource = lowerResource({ block: data, overrides: [] }, diagnostics, check.name);
    const first = resources.get(resourceText(resource));
    if (first) reportDuplicate(data, first.range, diagnostics);
    else resources.set(resourceText(resource), resource);
  }
  return { resources, checks };
}

function allRequirements(
  { terraform, providers, calls }: Omit<Folder, 'module'>,
  resources: Module['resources'],
): Map<string, ProviderRequirement> {
  const requirements = new Map(terraform.requirements);
  const use = ({ localName, range }: { localName: string; range: Range }): ProviderRequirement => {
    const requirement = requirements.get(localName) ?? impliedRequirement(localName, range);
    requirements.set(localName, requirement);
    return requirement;
  };
  for (const { config, constraints } of providers.values()) {
    const requirement = use(config);
    requirements.set(config.localName, { ...requirement, constraints: [...requirement.constraints, ...constraints] });
  }
  for (const { provider } of resources.values()) use(provider);
  for (const call of calls) for (const { inParent } of call.providers) use(inParent);
  return requirements;
}

/** Undefined when the folder needs another release, in which case nothing else is reported. */
export function lowerFolder(
  directory: string,
  files: readonly ParsedFile[],
  diagnostics: Diagnostics,
): Folder | undefined {
  const errors = diagnostics.errorCount;
  checkRequiredVersion(files, diagnostics);
  if (diagnostics.errorCount > errors) return undefined;

  const declared = collectDeclarations(files, diagnostics);
  const blocksOf = (type: string): Block[] => declared.of(type).map(({ block }) => block);
  const providers = declared.of('provider').map((provider) => lowerProvider(provider, diagnostics));
  const parts: Omit<Folder, 'module'> = {
    terraform: lowerTerraformBlocks(files, diagnostics),
    providers: new Map(providers.map((provider) => [providerText(provider.config), provider])),
    calls: declared.of('module').flatMap((call) => lowerCall(call, diagnostics) ?? []),
  };
  const { resources, checks } = lowerResources(declared, diagnostics);
  const module: Folder['module'] = {
    directory,
    ...lowerNames(declared, diagnostics),
    outputs: byName(declared.of('output').flatMap((output) => lowerOutput(output, diagnostics) ?? [])),
    resources,
    checks,
    requiredProviders: allRequirements(parts, resources),
    providers: new Map(providers.map(({ config }) => [providerText(config), config])),
    moved: blocksOf('moved').flatMap((block) => lowerMoved(block, diagnostics) ?? []),
    removed: blocksOf('removed').flatMap((block) => lowerRemoved(block, diagnostics) ?? []),
    imports: lowerImports(blocksOf('import'), resources, diagnostics),
  };
  const folder = { ...parts, module };
  checkProviderKeys(folder, diagnostics);
  return folder;
}
