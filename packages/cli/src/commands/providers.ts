import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseProviderAddress, providerNeeds, providerSource, sourceText } from '@clusterkit/graph/internal';
import type { Module } from '@clusterkit/graph/internal';
import type { Command } from '../command.ts';
import { usageError } from '../flags.ts';
import { loadProject, requireFiles } from '../project.ts';
import { providers } from '../providers/built-in.ts';
import { choiceText, withPlugins } from '../providers/plugins.ts';
import { printable, quoted } from '../render/text.ts';
import { variableFlags } from '../shared-flags.ts';
import { loadState, openState } from '../state/access.ts';

const PLUGIN_SUBCOMMANDS = new Set(['lock', 'mirror', 'schema']);

function treeOf(module: Module, margin: string, choices: ReadonlyMap<string, string>): string {
  const required = Array.from(module.requiredProviders.values(), ({ source, registry, constraints }) => {
    const address = sourceText({ source, registry });
    const versions = constraints.map(({ text }) => ` ${text}`).join(',');
    return { label: `provider[${address}]${versions} (${choices.get(source)})` };
  });
  const calls = Array.from(module.calls.values(), (call) => ({ label: `module.${call.name}`, child: call.module }));
  const rows: { label: string; child?: Module }[] = [...required, ...calls];
  const lines = rows.map(({ label, child }, index) => {
    const [branch, below] = index === rows.length - 1 ? ['└── ', '    '] : ['├── ', '│   '];
    return `${margin}${branch}${label}\n${child ? treeOf(child, margin + below, choices) : ''}`;
  });
  return lines.join('');
}

export const command: Command = {
  arguments: '[DIR]',
  example: 'clusterkit providers',
  flags: {
    ...variableFlags,
    'test-directory': { refused: 'This command does not read test files.' },
    json: { refused: 'The providers command prints only text.' },
  },
  async run(invocation) {
    const { args, context, ui } = invocation;
    const [folder = '.'] = args;
    if (PLUGIN_SUBCOMMANDS.has(folder)) {
      throw usageError(
        `The command "providers ${folder}" is not supported`,
        "Use OpenTofu's: clusterkit reads the lock files and mirrors that it writes.",
      );
    }
    const directory = resolve(context.directory, folder);
    if (!existsSync(directory)) throw usageError('Invalid argument DIR', `There is no folder ${quoted(folder)}.`);
    const project = await loadProject(invocation, { directory });
    requireFiles(project);
    const state = await loadState(invocation, (await openState(invocation, project.settings)).store);
    const demand = { configuration: project, state };
    const table = withPlugins({ ...invocation, context: { ...context, directory } }, providers);
    const choices = new Map<string, string>();
    for (const [source, need] of providerNeeds(demand))
      choices.set(source, choiceText(await table.choose(source, demand), table.lockOf(need)?.version));
    ui.line(printable(`\nProviders required by configuration:\n.\n${treeOf(project.root, '', choices)}`));
    const stored = new Set(Array.from(state.objects.values(), ({ provider }) => providerSource(provider)));
    if (stored.size > 0) ui.line('Providers required by state:\n');
    for (const source of [...stored].sort()) {
      const choice = choices.get(parseProviderAddress(`provider["${source}"]`)?.source ?? source);
      ui.line(printable(`    provider[${source}] (${choice ?? 'not available'})\n`));
    }
  },
};
