import { outline } from '@clusterkit/graph/internal';
import type { Command } from '../command.ts';
import { dotLines, mermaidLines, verticesOf, type Vertex } from '../drawing/formats.ts';
import { invalidValue } from '../flags.ts';
import { frontEndFlags, withProject } from '../front-ends/table.ts';
import { engineOptions } from '../runs/engine.ts';
import { variableFlags } from '../shared-flags.ts';

type Writer = (vertices: readonly Vertex[]) => Iterable<string>;

async function writerFor(format: string): Promise<Writer> {
  if (format === 'dot') return dotLines;
  if (format === 'mermaid') return mermaidLines;
  if (format === 'svg') return (await import('../drawing/svg.ts')).svgLines;
  throw invalidValue('format', format, 'dot, mermaid or svg');
}

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit graph -format=svg >graph.svg',
  flags: {
    format: { value: 'FORMAT', help: 'dot, mermaid or svg. dot by default.' },
    ...variableFlags,
    ...frontEndFlags,
    plan: { refused: 'The graph is drawn from the configuration alone. To see a plan, use show -html.' },
    type: { refused: 'There is one graph, of what waits for what in the configuration.' },
    'draw-cycles': { refused: 'A cycle is an error, which names its members.' },
    'module-depth': { refused: 'Every module is drawn.' },
  },
  async run(invocation) {
    const write = await writerFor(invocation.flags.text('format') ?? 'dot');
    await withProject(invocation, 'check', async (project) => {
      const nodes = await outline(engineOptions(invocation, project));
      for (const line of write(verticesOf(nodes))) invocation.ui.line(line);
    });
  },
};
