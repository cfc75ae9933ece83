import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commands } from '../../packages/cli/src/commands/table.ts';
import { displayFlags } from '../../packages/cli/src/shared-flags.ts';
import { useDecoy } from '../../packages/cli/test/emulation.ts';
import { project, runInProcess, writeFiles } from '../cli.ts';
import { blocksOf, callsIn, pages, proseOf, read, root } from './pages.ts';

const decoy = useDecoy();

async function succeed(words: string[], cwd: string) {
  const { code, stdout, stderr } = await runInProcess(words, { cwd, env: decoy.env(cwd), input: 'yes\n' });
  expect(code, `clusterkit ${words.join(' ')}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

function anchorsOf(page: string) {
  const slug = (title: string) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  return Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, title]) => slug(title));
}

/** The words that name no command or flag. Capitals stand for any. */
async function strangersIn(words: string[]) {
  const rest = words.filter((word) => !/^\[?--?(chdir=|help$)/.test(word));
  let entry = { subcommands: commands };
  while (entry.subcommands) {
    const name = rest.shift();
    if (name === undefined || /^[A-Z]/.test(name)) return [];
    entry = entry.subcommands[name];
    if (!entry?.summary) return [name];
  }
  const flags = { ...displayFlags, ...(await entry.load()).flags };
  return rest.flatMap((word) => /^\[?--?([\w-]+)/.exec(word)?.[1] ?? []).filter((name) => !flags[name]?.help);
}

// These need files around them, which packages/cli/test/testing/command.test.ts has, or a network.
const NOT_ALONE = ['docs/testing.md', 'docs/modules.md'];

describe.each(pages)('%s', (page) => {
  const blocks = blocksOf(page);

  test('links lead somewhere', () => {
    const links = proseOf(page)
      .replace(/`[^`\n]*`/g, '')
      .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g);
    const broken = [...links].filter(([, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });

  test('commands and flags exist', async () => {
    const lines = [
      ...blocks.flatMap(({ language, text }) => (language === 'sh' ? text.split('\n') : [])),
      ...(proseOf(page).match(/(?<=`)(npx )?clusterkit [^`]*|^ {4}clusterkit .*/gm) ?? []),
    ];
    expect((await Promise.all(lines.flatMap(callsIn).map(strangersIn))).flat()).toEqual([]);
  });

  const configurations = NOT_ALONE.includes(page)
    ? []
    : blocks.filter(({ language, file }) => language === 'hcl' && !file);
  test.for(configurations)('HCL block %$ is valid', async ({ text }) => {
    await succeed(['validate'], project({ 'main.tf': text, '.ssh/id_ed25519': 'a stand-in' }));
  });

  const excerpts = blocks.filter(({ file }) => file?.startsWith('packages/'));
  test.for(excerpts)('$file has the excerpt', ({ file, text }) => {
    const squeezed = (code: string) => code.replace(/\s+/g, ' ').trim();
    expect(squeezed(read(file))).toContain(squeezed(text.slice(text.indexOf('\n'))));
  });
});

test('the index lists every page', () => {
  const index = read('docs/README.md');
  expect(
    pages.filter((page) => !page.endsWith('README.md') && !index.includes(`](${page.slice('docs/'.length)}`)),
  ).toEqual([]);
});

// A reader's files are written, and each line that needs no host or account is run, from the top of the page down.
test.each([
  ['k3s', /new|validate/, /Wrote main.tf.*Success/s],
  ['gke', /new|-emulate/, /11 added.*0 added, 1 changed.*endpoint = .*11 destroyed/s],
  ['talos', /new|-emulate/, /talos_machine_bootstrap.cluster will be created/],
  ['attached', /new|validate/, /Wrote main.tf.*Success/s],
  ['terraform', /apply|state list/, /2 added.*local_file.name\nrandom_pet.cluster\n$/s],
  ['deployment-manager', /render {2}|-emulate/, /1 added.*networks\/net.*gcp_resource.net\n.*1 destroyed/s],
  ['converge', /greeting.hcl(?! --ssh)/, /Hello, cluster.*1 changed.*No changes.*digraph/s],
  ['gcp', undefined, /1 added/],
])('the guide %s can be followed', async (name, runnable, expected) => {
  let cwd = project({ 'my-cluster/gcp-amd64.raw.tar.gz': 'a stand-in' });
  let printed = '';
  for (const { language, text, file } of blocksOf(`docs/${name}.md`)) {
    if (file || language === 'hcl') writeFiles(cwd, { [file ?? 'main.tf']: text });
    for (const line of language === 'sh' ? text.split('\n') : []) {
      if (line.startsWith('cd ')) cwd = join(cwd, line.slice('cd '.length));
      else if (runnable?.test(line)) printed += await succeed(callsIn(line)[0], cwd);
    }
  }
  expect(runnable ? printed : await succeed(['apply', '-emulate'], cwd)).toMatch(expected);
});
