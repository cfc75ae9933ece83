import { resolve } from 'node:path';
import { providerSource, wholeSource } from '@clusterkit/graph';
import type { Module } from '@clusterkit/graph';
import type { Command } from '../command.ts';
import { usageError } from '../flags.ts';
import { loadProject, providers, requireFiles } from '../project.ts';
import { printable } from '../render/text.ts';
import { variableFlags } from '../shared-flags.ts';
import { loadState, openState } from '../state-access.ts';

const PLUGIN_SUBCOMMANDS = new Set(['lock', 'mirror', 'schema']);

function treeOf(module: Module, margin: string): string {
  const required = Array.from(module.requiredProviders.values(), ({ source, constraints }) => {
    const address = wholeSource(source);
    const versions = constraints.map(({ text }) => ` ${text}`).join(',');
    return { label: `provider[${address}]${versions} (${providers.get(source) ? 'built in' : 'not available'})` };
  });
  const calls = Array.from(module.calls.values(), (call) => ({ label: `module.${call.name}`, child: call.module }));
  const rows: { label: string; child?: Module }[] = [...required, ...calls];
  const lines = rows.map(({ label, child }, index) => {
    const [branch, below] = index === rows.length - 1 ? ['└── ', '    '] : ['├── ', '│   '];
    return `${margin}${branch}${label}\n${child ? treeOf(child, margin + below) : ''}`;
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
        'It is for plugins, and providers are built in.',
      );
    }
    const project = await loadProject(invocation, { directory: resolve(context.directory, folder) });
    requireFiles(project);
    const { objects } = await loadState(invocation, (await openState(invocation, project.settings)).store);
    ui.line(printable(`\nProviders required by configuration:\n.\n${treeOf(project.root, '')}`));
    const stored = new Set(Array.from(objects.values(), ({ provider }) => providerSource(provider)));
    if (stored.size > 0) ui.line('Providers required by state:\n');
    for (const source of [...stored].sort()) ui.line(`    provider[${printable(source)}]\n`);
  },
};
