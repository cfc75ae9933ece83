import { outline, type OutlineNode } from '@clusterkit/graph/internal';
import type { Command } from '../command.ts';
import { frontEndFlags, withProject } from '../front-ends/table.ts';
import { engineOptions } from '../project.ts';
import { quoted } from '../render/text.ts';
import { variableFlags } from '../shared-flags.ts';
import { openRunState } from '../state-access.ts';

const SHAPES: Readonly<Partial<Record<OutlineNode['kind'], string>>> = {
  resource: 'box',
  call: 'folder',
  completion: 'folder',
};

/** As in OpenTofu, an arrow points at what must come first. */
function* dotLines(nodes: readonly OutlineNode[]): Generator<string> {
  yield 'digraph {\n  rankdir = "RL";';
  for (const { text, kind, needs } of nodes) {
    if (kind === 'provider') continue;
    yield `  ${quoted(text)} [shape = ${SHAPES[kind] ?? 'note'}];`;
    for (const needed of needs.map((position) => nodes[position]!)) {
      if (needed.kind !== 'provider') yield `  ${quoted(text)} -> ${quoted(needed.text)};`;
    }
  }
  yield '}';
}

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit graph | dot -Tsvg >graph.svg',
  flags: {
    ...variableFlags,
    ...frontEndFlags,
    plan: { refused: 'The graph is drawn from the configuration alone.' },
    type: { refused: 'There is one graph, of what waits for what in the configuration.' },
    'draw-cycles': { refused: 'A cycle is an error, which names its members.' },
    'module-depth': { refused: 'Every module is drawn.' },
  },
  run: (invocation) =>
    withProject(invocation, 'check', async (project) => {
      const options = engineOptions(invocation, project, await openRunState(invocation, project));
      for (const line of dotLines(await outline(options))) invocation.ui.line(line);
    }),
};
