// Turns a module into the one that a run asks for: with the test's providers, mocks and overrides.
import { constantExpression, didYouMean, failure, nullValue, type Diagnostics } from '@clusterkit/hcl/internal';
import { declaredText, resourceText, selectorText } from '../address.ts';
import type { Harness } from '../engine/options.ts';
import type { Module, ProviderConfig } from '../module.ts';
import type { Provider } from '../provider/provider.ts';
import { requirementsOf } from '../requirements.ts';
import { impliedRequirement, providerText } from '../terraform/provider.ts';
import { mockProvider } from './mock-provider.ts';
import type { Mock, Override, TestFile, TestProvider, TestRun } from './suite.ts';
import { layeredBody, layeredExpression, type TestNames } from './test-scope.ts';

export interface Stage {
  readonly root: Module;
  readonly substitute: NonNullable<Harness['substitute']>;
}

function mapValues<Item>(items: ReadonlyMap<string, Item>, change: (item: Item) => Item): Map<string, Item> {
  return new Map(Array.from(items, ([name, item]) => [name, change(item)]));
}

/** Keeps the variables, so that the call is still checked, and answers with constants. */
function hollowed(module: Module, { values, range }: Override, diagnostics: Diagnostics): Module {
  for (const name of values.keys()) {
    if (module.outputs.has(name)) continue;
    const detail = `The module has no such output, so its value is not used.${didYouMean(name, module.outputs.keys())}`;
    diagnostics.warning('invalid-override', `Output not found: ${name}`, detail, range);
  }
  const variables = mapValues(module.variables, (variable) => ({
    ...variable,
    validations: variable.validations.filter(({ condition, errorMessage }) =>
      [...condition.references, ...errorMessage.references].every(({ root }) => root === 'var'),
    ),
  }));
  const outputs = mapValues(module.outputs, (output) => {
    const value = constantExpression(values.get(output.name) ?? nullValue(), range);
    return { ...output, value, dependsOn: [], preconditions: [] };
  });
  const none = new Map<string, never>();
  const emptied = { locals: none, resources: none, calls: none, providers: none, checks: none, moved: [], removed: [] };
  return { ...module, ...emptied, variables, outputs };
}

function targetModule(root: Module, { target, range }: Override): Module {
  let module: Module | undefined = root;
  for (const { name } of target.module) module = module?.calls.get(name)?.module;
  if (module && (!target.resource || module.resources.has(resourceText(target.resource)))) return module;
  const summary = `${module ? 'Resource' : 'Module'} not found: ${selectorText(target)}`;
  throw failure('invalid-override', summary, 'The module under test does not declare it. Correct the target.', range);
}

function replaceModule(module: Module, [name, ...rest]: readonly string[], replacement: Module): Module {
  if (name === undefined) return replacement;
  const call = module.calls.get(name);
  // A module around it is overridden too.
  if (!call) return module;
  const changed = { ...call, module: replaceModule(call.module, rest, replacement) };
  return { ...module, calls: new Map(module.calls).set(name, changed) };
}

/** The file's providers under the names that the module gets them by. Those that it has no use for are not started. */
function offeredProviders(module: Module, file: TestFile, run: TestRun): TestProvider[] {
  const renamed = run.providers.map(({ inChild: { localName, alias }, inParent }) => {
    const { config, mock } = file.providers.get(providerText(inParent))!;
    return { config: { ...config, localName, alias }, mock };
  });
  const sources = new Set(requirementsOf({ root: module }).map(({ source }) => source));
  return (renamed.length > 0 ? renamed : [...file.providers.values()]).filter(
    ({ config: { localName, range } }) =>
      module.requiredProviders.has(localName) || sources.has(impliedRequirement(localName, range).source),
  );
}

/** The engine starts a provider for its functions only if the module calls them, so a local does so for the assertions. */
function withAssertedCalls(module: Module, { assertions, range }: TestRun): Module {
  const calls = assertions
    .flatMap(({ condition, errorMessage }) => [...condition.calls, ...errorMessage.calls])
    .filter(({ name }) => name.startsWith('provider::'));
  if (calls.length === 0) return module;
  const value = { range, calls, references: [], evaluate: () => nullValue() };
  return { ...module, locals: new Map(module.locals).set('(assert)', { name: '(assert)', value, range }) };
}

export function stage(module: Module, file: TestFile, run: TestRun, names: TestNames, diagnostics: Diagnostics): Stage {
  const overrides = new Map([...file.overrides, ...run.overrides]);
  let root = withAssertedCalls(module, run);
  for (const override of overrides.values()) {
    const found = targetModule(module, override);
    const path = override.target.module.map(({ name }) => name);
    if (!override.target.resource) root = replaceModule(root, path, hollowed(found, override, diagnostics));
  }

  const mocks = new WeakMap<Provider, Mock>();
  const providers = new Map(root.providers);
  for (const { config, mock } of offeredProviders(module, file, run)) {
    const standIn: ProviderConfig['standIn'] =
      mock &&
      ((real) => {
        const provider = mockProvider(real, (mode, type) => mock.defaults.get(`${mode}.${type}`));
        mocks.set(provider, mock);
        return provider;
      });
    const forEach = config.forEach && layeredExpression(names, config.forEach);
    providers.set(providerText(config), { ...config, forEach, body: layeredBody(names, config.body), standIn });
  }
  return {
    root: { ...root, providers },
    substitute(address, provider) {
      const target = declaredText(address);
      const override = overrides.get(target) ?? mocks.get(provider)?.overrides.get(target);
      return override ? mockProvider(provider, () => override.values) : provider;
    },
  };
}
