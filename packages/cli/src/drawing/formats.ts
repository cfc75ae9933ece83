// What waits for what, as text. In each format an arrow points at what must come first, as in OpenTofu.
import type { OutlineNode } from '@clusterkit/graph/internal';
import { singleLine } from '../render/markup.ts';
import { quoted } from '../render/text.ts';

type Shape = 'box' | 'folder' | 'note';

export interface Vertex {
  readonly text: string;
  /** The part of `text` that names its module. */
  readonly prefix: string;
  readonly shape: Shape;
  /** Positions of earlier vertices. */
  readonly needs: readonly number[];
}

const SHAPES: Readonly<Partial<Record<OutlineNode['kind'], Shape>>> = {
  resource: 'box',
  call: 'folder',
  completion: 'folder',
};

const MERMAID_BRACKETS: Readonly<Record<Shape, readonly [string, string]>> = {
  box: ['[', ']'],
  folder: ['[[', ']]'],
  note: ['([', '])'],
};

/** Providers are left out, since nearly everything waits for one. */
export function verticesOf(nodes: readonly OutlineNode[]): Vertex[] {
  const drawn = nodes.filter(({ kind }) => kind !== 'provider');
  const positions = new Map(drawn.map((node, position) => [node, position]));
  return drawn.map(({ text, kind, module, needs }) => ({
    text,
    prefix: module.map((name) => `module.${name}.`).join(''),
    shape: SHAPES[kind] ?? 'note',
    needs: needs.flatMap((needed) => positions.get(nodes[needed]!) ?? []),
  }));
}

export function* dotLines(vertices: readonly Vertex[]): Generator<string> {
  yield 'digraph {\n  rankdir = "RL";';
  for (const { text, shape, needs } of vertices) {
    yield `  ${quoted(text)} [shape = ${shape}];`;
    for (const needed of needs) yield `  ${quoted(text)} -> ${quoted(vertices[needed]!.text)};`;
  }
  yield '}';
}

export function* mermaidLines(vertices: readonly Vertex[]): Generator<string> {
  yield 'flowchart RL';
  for (const [position, { text, shape, needs }] of vertices.entries()) {
    // Even in quotes, Mermaid reads HTML, Markdown and its own directives.
    const label = singleLine(text).replace(
      /[^\p{L}\p{N} .()_-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu,
      (character) => `#${character.codePointAt(0)};`,
    );
    const [open, close] = MERMAID_BRACKETS[shape];
    yield `  n${position}${open}"${label}"${close}`;
    for (const needed of needs) yield `  n${position} --> n${needed}`;
  }
}
