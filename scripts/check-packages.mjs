// Checks the packages as their users get them: packed, installed outside the checkout, and run. Linux only.
// Only the installs can reach the network.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { examplesIn } from './examples.mjs';
import { publicEntries, root, workspaces } from './workspaces.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'clusterkit-packages-'));
const packages = workspaces();
const libraries = packages.filter(({ manifest }) => manifest.exports);
const tarballOf = ({ manifest: { name, version } }) =>
  join(scratch, `${name.replace('@', '').replace('/', '-')}-${version}.tgz`);
const tarballs = Object.fromEntries(packages.map((each) => [each.manifest.name, `file:${tarballOf(each)}`]));
// Our tarballs have no install scripts, and ssh2's spends half a minute compiling an accelerator that it can do without.
const NO_SCRIPTS = '--ignore-scripts';
const tool = (name) => join(root, 'node_modules/.bin', name);

// `npm run` puts the checkout's programs on PATH, where they could stand in for one that failed to install.
const PATH = process.env.PATH.split(':').filter((folder) => !folder.includes('node_modules/.bin'));
const env = { ...process.env, PATH: PATH.join(':'), XDG_CACHE_HOME: join(scratch, 'cache'), NO_COLOR: '1' };
for (const name of Object.keys(env))
  if (/^(npm_config_local_prefix$|GIT_(DIR|WORK|INDEX)|TF_)/.test(name)) delete env[name];

function run(cwd, program, ...args) {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env, maxBuffer: 2 ** 26 }, (error, stdout) =>
      error ? reject(new Error(`In ${cwd}: ${error.message}${stdout}`)) : resolve(stdout),
    );
  });
}

const offline = (cwd, ...command) => run(cwd, join(root, 'scripts/isolated.sh'), ...command);

function folderWith(name, files) {
  const folder = join(scratch, name);
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return folder;
}

/** The versions in our own lock file, which npm's cache holds already. npm leaves out those that nothing needs. */
function lockedVersions() {
  const lock = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  const entries = Object.entries(lock.packages).filter(([path, { link }]) => path.startsWith('node_modules/') && !link);
  return { lockfileVersion: lock.lockfileVersion, packages: Object.fromEntries(entries) };
}

async function install(name, manifest, ...args) {
  const folder = folderWith(name, {
    'package.json': { type: 'module', ...manifest },
    'package-lock.json': lockedVersions(),
  });
  await run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...args);
  return folder;
}

/** Each source, by name, becomes NAME.js. The declarations of the packages are checked too. */
async function compile(name, sources) {
  const compilerOptions = {
    strict: true,
    noUncheckedIndexedAccess: true,
    skipLibCheck: false,
    module: 'nodenext',
    target: 'es2023',
    lib: ['es2023'],
    types: ['node'],
  };
  const files = Object.fromEntries(Object.entries(sources).map(([file, code]) => [`${file}.ts`, code]));
  await offline(
    folderWith(name, { ...files, 'tsconfig.json': { compilerOptions, files: Object.keys(files) } }),
    tool('tsc'),
  );
}

async function checkApply(name, files, expected) {
  const folder = folderWith(name, files);
  const printed = await offline(folder, 'npx', '--no', 'clusterkit', 'apply', '-auto-approve');
  assert.match(printed, /Apply complete! Resources: 1 added/);
  assert.equal(readFileSync(join(folder, 'one.txt'), 'utf8'), expected);
}

const localFile = {
  'main.tf': /```hcl\n(.*?)```/s.exec(readFileSync(join(root, 'packages/cli/README.md'), 'utf8'))[1],
};
const nodeTypes = { '@types/node': '^20' };

async function checkGitInstall() {
  // A repository of the files as they are now, committed or not.
  const repository = join(scratch, 'repository.git');
  const git = (...args) => run(root, 'git', `--git-dir=${repository}`, `--work-tree=${root}`, ...args);
  await run(scratch, 'git', 'init', '--bare', repository);
  await git('add', '--all');
  await git('-c', 'user.name=check', '-c', 'user.email=check@example.invalid', 'commit', '--no-gpg-sign', '-qm', 'All');
  await install('git', {}, `git+${pathToFileURL(repository).href}`);
  await checkApply('git', localFile, 'HI');
}

async function checkTarballInstall() {
  const folder = await install('all', { dependencies: nodeTypes }, NO_SCRIPTS, ...packages.map(tarballOf));
  await checkApply('all/built-in', localFile, 'HI');
  for (const { manifest } of packages)
    assert(readdirSync(join(folder, 'node_modules', manifest.name)).includes('LICENSE'));
  assert.match(
    readFileSync(join(folder, 'node_modules/clusterkit/dist/THIRD-PARTY-LICENSES.txt'), 'utf8'),
    /^openpgp /m,
  );

  const pages = [join(root, 'docs/embedding.md'), ...libraries.map((each) => join(each.folder, 'README.md'))];
  const examples = pages.flatMap(examplesIn).map(({ code }, index) => [`example-${index}`, code]);
  const [provider] = examplesIn(join(root, 'docs/providers.md'));
  await compile('all', { ...Object.fromEntries(examples), notes: provider.code });
  folderWith('all/node_modules/notes-provider', {
    'package.json': { type: 'module', exports: './index.js' },
    'index.js': readFileSync(join(folder, 'notes.js'), 'utf8'),
  });
  const files = {
    'package.json': { clusterkit: { providers: { 'hashicorp/notes': 'notes-provider' } } },
    'main.tf': 'resource "notes_note" "a" { name = "one" }\n',
  };
  await checkApply('all/custom', files, 'hello');
}

async function checkLibrary(library) {
  const { name } = library.manifest;
  const folder = await install(
    name,
    { dependencies: { ...nodeTypes, [name]: tarballs[name] }, overrides: tarballs },
    NO_SCRIPTS,
  );
  const [{ code, printed }] = examplesIn(join(library.folder, 'README.md'));
  const entries = publicEntries(library).map(({ specifier }) => `await import('${specifier}');\n`);
  await compile(name, { example: code, entries: entries.join('') });
  assert.notEqual(printed, '', `The example of ${name} shows no output.`);
  assert.equal(await offline(folder, 'sh', '-c', 'node entries.js && node example.js'), printed);
  checkImports(join(folder, 'node_modules', name), library.manifest);
}

/** A lazy import escapes the example, and npm's hoisting would hide a dependency that is not declared. */
function checkImports(folder, { name, dependencies, optionalDependencies }) {
  const scripts = readdirSync(folder, { recursive: true }).filter((file) => /^dist\/.*\.js$/.test(file));
  const imports = /(?:^(?:import|export) [^'=\n]* from |^import |\bimport\()'(?!node:)((?:@[\w-]+\/)?\w[\w.-]*)/gm;
  const used = scripts.flatMap((file) =>
    Array.from(readFileSync(join(folder, file), 'utf8').matchAll(imports), ([, from]) => from),
  );
  const declared = Object.keys({ ...dependencies, ...optionalDependencies });
  assert.deepEqual(new Set(used), new Set(declared), `${name} does not declare just what it imports.`);
}

async function lint(each) {
  await offline(root, tool('publint'), '--strict', tarballOf(each));
  if (!each.manifest.exports) return;
  const entries = publicEntries(each).map(({ subpath }) => subpath);
  await offline(
    root,
    tool('attw'),
    tarballOf(each),
    '--profile=esm-only',
    '--no-definitely-typed',
    '--entrypoints',
    ...entries,
  );
}

async function step(title, work) {
  const started = Date.now();
  try {
    await work();
    console.log(`ok      ${title} (${Math.round((Date.now() - started) / 1000)} s)`);
    return true;
  } catch (error) {
    console.log(`FAILED  ${title}\n${error.stack}`);
    process.exitCode = 1;
    return false;
  }
}

if (await step('pack', () => offline(root, 'npm', 'pack', '--workspaces', '--pack-destination', scratch))) {
  const steps = [
    ['install from git', checkGitInstall],
    ['install the tarballs', checkTarballInstall],
    ...libraries.map((each) => [`install ${each.manifest.name} alone`, () => checkLibrary(each)]),
    ...packages.map((each) => [`lint ${each.manifest.name}`, () => lint(each)]),
  ].values();
  const worker = async () => {
    for (const [title, work] of steps) await step(title, work);
  };
  await Promise.all([worker(), worker(), worker()]);
}
rmSync(scratch, { recursive: true });
