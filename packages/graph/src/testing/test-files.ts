import { posix } from 'node:path';
import { compareStrings, didYouMean, type BodyShape, type Diagnostics } from '@clusterkit/hcl/internal';
import { parseFile, type FileTree } from '../terraform/files.ts';
import type { PendingCall } from '../terraform/module-call.ts';
import { providerText } from '../terraform/provider.ts';
import { distinct, lowerOverrides, lowerTestProvider, overrideBlocks } from './mock-blocks.ts';
import { lowerRun, lowerVariables } from './run-block.ts';
import type { TestFile, TestRun } from './suite.ts';

/** Loads the module of a run. `names` lead its key among the installed modules. */
export type Linker = (call: PendingCall, names: readonly string[]) => Promise<TestRun['alternative']>;

const fileShape: BodyShape = {
  blocks: new Map([
    ['run', ['name']],
    ['provider', ['name']],
    ['mock_provider', ['name']],
    ['variables', []],
    ...overrideBlocks,
  ]),
};

/** `a.tofutest.hcl` hides `a.tftest.hcl`. */
function testPaths(tree: FileTree, folder: string): string[] {
  const names = new Set(tree.list(folder));
  return [...names].flatMap((name) => {
    const [, stem, kind, syntax] = /^([^.].*)\.(tftest|tofutest)\.(hcl|json)$/s.exec(name) ?? [];
    const hidden = kind === 'tftest' && names.has(`${stem}.tofutest.${syntax}`);
    return stem === undefined || hidden ? [] : posix.join(folder, name);
  });
}

function checkPassedProviders({ providers }: TestRun, defined: TestFile['providers'], diagnostics: Diagnostics): void {
  for (const { inParent } of providers) {
    const name = providerText(inParent);
    if (defined.has(name) && !inParent.key) continue;
    const detail = inParent.key
      ? 'A run takes a provider with all its instances. Remove the key.'
      : `This file has no provider or mock_provider block for ${name}.${didYouMean(name, defined.keys())}`;
    diagnostics.error('missing-provider-config', `Missing provider definition for ${name}`, detail, inParent.range);
  }
}

async function loadFile(
  tree: FileTree,
  path: string,
  link: Linker,
  diagnostics: Diagnostics,
): Promise<TestFile | undefined> {
  const errors = diagnostics.errorCount;
  const source = tree.read(path, diagnostics);
  const body = source && parseFile(source, diagnostics);
  if (!body || diagnostics.errorCount > errors) return undefined;
  const { blocks } = body.content(fileShape, diagnostics);
  const providers = distinct(
    blocks
      .filter(({ type }) => type === 'provider' || type === 'mock_provider')
      .map((block) => {
        const provider = lowerTestProvider(block, diagnostics);
        return [providerText(provider.config), block, provider] as const;
      }),
    diagnostics,
  );
  const names = ['test', ...path.replace(/\.tftest\.hcl$/, '').split('/')];
  const runs: TestRun[] = [];
  for (const block of blocks.filter(({ type }) => type === 'run')) {
    const { run, call } = lowerRun(block, diagnostics);
    checkPassedProviders(run, providers, diagnostics);
    runs.push({ ...run, alternative: call && (await link(call, names)) });
  }
  const variables = lowerVariables(blocks, diagnostics);
  return { path, variables, providers, overrides: lowerOverrides(blocks, diagnostics), runs };
}

/** The test files of the root module's folder and of `testDirectory`, in the order in which they run. */
export async function loadTestFiles(
  tree: FileTree,
  testDirectory: string,
  link: Linker,
  diagnostics: Diagnostics,
): Promise<TestFile[]> {
  if (testDirectory !== 'tests' && !tree.list(testDirectory)) {
    const detail = `There is no folder ${testDirectory}, so only the test files beside the configuration are read.`;
    diagnostics.warning('missing-test-directory', 'Test directory does not exist', detail);
  }
  const paths = new Set([...testPaths(tree, '.'), ...testPaths(tree, testDirectory)]);
  const files: TestFile[] = [];
  for (const path of [...paths].sort(compareStrings)) {
    const file = await loadFile(tree, path, link, diagnostics);
    if (file) files.push(file);
  }
  return files;
}
