// Providers from npm packages. Only the user's own package.json names them, so no module or state can choose the code.
import { readFileSync, statSync } from 'node:fs';
import { Module } from 'node:module';
import { join } from 'node:path';
import { parseProviderSource } from '@clusterkit/graph/internal';
import type { PackagedProvider, ProviderFactory, ProviderTable } from '@clusterkit/graph/internal';
import { asMap, createScope, decodeSource, Diagnostics, failure, parseJsonBody } from '@clusterkit/hcl';
import type { Expression, Range } from '@clusterkit/hcl';

const MANIFEST = 'package.json';
/** A name with an optional scope and subpath, and so no file path or URL. */
const SPECIFIER = /^(@[\w-][\w.-]*\/)?[\w-][\w.-]*(\/[\w-][\w.-]*)*$/;
const FORM = 'Write it as "clusterkit": { "providers": { "example/notes": "PACKAGE" } }.';

/** Node's own `import()`, as a file at `path` would call it. The bundle's chunks have none. */
function importFrom(path: string, specifier: string): Promise<{ default?: unknown }> {
  const module = new Module(path) as Module & { _compile(text: string, path: string): void };
  module._compile('module.exports = (specifier) => import(specifier);', path);
  return (module.exports as (specifier: string) => Promise<{ default?: unknown }>)(specifier);
}

async function loadFactory(directory: string, name: string): Promise<ProviderFactory> {
  const { default: exported } = await importFrom(join(directory, 'clusterkit.cjs'), name).catch((error: unknown) => {
    const reason = error instanceof Error ? error.message : String(error);
    const absent = reason.startsWith('Cannot find package') && reason.endsWith('clusterkit.cjs');
    throw new Error(
      absent
        ? `${MANIFEST} takes it from ${name}, which is not installed. Install that package with npm.`
        : `The package ${name} failed to load: ${reason}`,
    );
  });
  // Compiled to CommonJS, a default export is one level deeper.
  const factory = typeof exported === 'function' ? exported : (exported as { default?: unknown } | undefined)?.default;
  if (typeof factory === 'function') return factory as ProviderFactory;
  throw new Error(`The package ${name} holds no provider. It must have "export default defineProvider(…)".`);
}

function refuse(detail: string, range: Range): never {
  throw failure('invalid-provider-package', 'Invalid provider package setting', detail, range);
}

function textOf(expression: Expression): string {
  const value = expression.evaluate(createScope({}), new Diagnostics());
  return value.kind === 'string' ? value.value : refuse(FORM, expression.range);
}

function settingIn(bytes: Buffer): Expression | undefined {
  const diagnostics = new Diagnostics();
  const source = decodeSource(MANIFEST, bytes, diagnostics);
  diagnostics.throwIfFailed();
  const { attributes } = parseJsonBody(source, diagnostics).partialContent({ attributes: ['clusterkit'] }, diagnostics);
  diagnostics.throwIfFailed();
  return attributes.get('clusterkit')?.expression;
}

/** By source. A package is imported only when a run uses its provider. */
export function providerPackages(directory: string, builtIn: ProviderTable): Map<string, PackagedProvider> {
  const packages = new Map<string, PackagedProvider>();
  const path = join(directory, MANIFEST);
  const bytes = statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path) : undefined;
  // What is wrong with a package.json that does not speak of us is none of our business.
  const setting = bytes?.includes('"clusterkit"') ? settingIn(bytes) : undefined;
  if (!setting) return packages;
  for (const section of asMap(setting) ?? refuse(FORM, setting.range)) {
    if (textOf(section.key) !== 'providers') refuse(FORM, section.key.range);
    for (const { key, value } of asMap(section.value) ?? refuse(FORM, section.value.range)) {
      const { source } = parseProviderSource(textOf(key)) ?? refuse(`This is no provider source. ${FORM}`, key.range);
      if (builtIn.get(source)) refuse(`${source} is built in. Give your provider another source.`, key.range);
      if (packages.has(source)) refuse(`${source} is named twice. Remove one of the two.`, key.range);
      const name = textOf(value);
      if (!SPECIFIER.test(name))
        refuse('This is no package name. For a folder, run "npm install FOLDER" and use its name.', value.range);
      packages.set(source, { name, factory: async (context) => (await loadFactory(directory, name))(context) });
    }
  }
  return packages;
}
