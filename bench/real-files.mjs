// A project of about 1,000 real files: modules from a folder, called from one root.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { commands, env, folderWith } from './tools.mjs';

const FILES = 1000;
/** Modules that call others, or name a provider that the lab lacks, cannot be installed offline. */
const NEEDS_NETWORK =
  /^module |google-beta|^(?:resource|data) "(?!(?:google|helm|kubernetes|local|null|random|terraform|time|tls)_)|^provider /m;

function modulesUnder(corpus) {
  const modules = new Map();
  for (const path of readdirSync(corpus, { recursive: true, encoding: 'utf8' }).sort()) {
    if (!path.endsWith('.tf') || /(^|\/)(\.|versions\.tf)/.test(path)) continue;
    const files = modules.get(dirname(path)) ?? [];
    modules.set(dirname(path), [
      ...files,
      { path: join(corpus, path), text: readFileSync(join(corpus, path), 'utf8') },
    ]);
  }
  return [...modules.values()].filter((files) => !files.some(({ text }) => NEEDS_NETWORK.test(text)));
}

/** Every variable gets a value that is unknown to `validate`. */
function callOf(name, files) {
  const variables = files.flatMap(({ text }) => [...text.matchAll(/^variable "([\w-]+)"/gm)].map((match) => match[1]));
  return `module "${name}" {\nsource = "./${name}"\n${variables.map((variable) => `${variable} = var.any\n`).join('')}}\n`;
}

function projectOf(modules) {
  const cwd = folderWith({});
  const calls = modules.map((files, index) => {
    files.forEach(({ path }, at) => cpSync(path, join(cwd, `m${index}`, `${at}.tf`)));
    return callOf(`m${index}`, files);
  });
  writeFileSync(join(cwd, 'main.tf'), `variable "any" {}\n${calls.join('')}`);
  return cwd;
}

/** Drops the modules that tofu finds fault with. */
function acceptedByTofu(modules) {
  const cwd = projectOf(modules);
  for (const command of ['init', 'validate']) {
    const { status, stderr } = spawnSync(commands.tofu[0], [command, '-no-color'], { cwd, env, encoding: 'utf8' });
    if (status === 0) continue;
    const named = new Set([...stderr.matchAll(/(?:on |module[ ."]+)m(\d+)/g)].map((match) => Number(match[1])));
    if (named.size === 0) throw new Error(`tofu ${command} failed: ${stderr}`);
    rmSync(cwd, { recursive: true });
    return acceptedByTofu(modules.filter((_, index) => !named.has(index)));
  }
  return modules;
}

/** The modules are repeated until there are enough files. `create` makes a fresh copy of the project. */
export function realProject(corpus) {
  const accepted = acceptedByTofu(modulesUnder(corpus));
  if (accepted.length === 0) throw new Error(`${corpus} holds no module that tofu validates with the lab's providers.`);
  const modules = [];
  while (modules.flat().length < FILES) modules.push(accepted[modules.length % accepted.length]);
  return {
    files: modules.flat().length,
    distinct: Math.min(accepted.flat().length, FILES),
    create: () => projectOf(modules),
  };
}
