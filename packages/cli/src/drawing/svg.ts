import { failure } from '@clusterkit/hcl';
import { markupText, singleLine } from '../render/markup.ts';
import type { Vertex } from './formats.ts';
import { layOut } from './layout.ts';
import type { Box } from './layout.ts';
import { directLinks } from './links.ts';
import { ARROWHEAD, ARROWHEAD_PATH, arrowPath, shortened, textWidth } from './shapes.ts';

const MARGIN = 16;
const PADDING = 12;
const LINE_HEIGHT = 15;
const LONGEST_LINE = 64;

const STYLE = `text { font: 12px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #1c2330; text-anchor: middle }
text.module { fill: #5b6575 }
rect { stroke: #9aa4b2; fill: #f6f7f9; rx: 12px }
.box rect { stroke: #2563c9; fill: #e8f0fe; rx: 4px }
.folder rect { stroke: #7a4fd0; fill: #f2ecfd; rx: 4px }
rect.frame { fill: none; stroke-dasharray: 4 4 }
rect.paper { fill: #fff; stroke: none; rx: 0 }
.arrow { fill: none; stroke: #8892a0; stroke-width: 1.2; marker-end: url(#head) }`;

const attributes = (values: object): string =>
  Object.entries(values)
    .map(([name, value]) => `${name}="${typeof value === 'number' ? Math.round(value) : String(value)}"`)
    .join(' ');

function linesOf({ text, prefix }: Vertex): string[] {
  const lines = prefix === '' ? [text] : [prefix.slice(0, -1), text.slice(prefix.length)];
  return lines.map((line) => shortened(singleLine(line), LONGEST_LINE));
}

function vertexText(vertex: Vertex, box: Box): string {
  const texts = linesOf(vertex).map((line, row, { length }) => {
    const at = { x: box.x + box.width / 2, y: box.y + PADDING / 2 + 11 + row * LINE_HEIGHT };
    return `<text ${row < length - 1 ? 'class="module" ' : ''}${attributes(at)}>${markupText(line)}</text>`;
  });
  return `<g class="${vertex.shape}"><title>${markupText(vertex.text)}</title><rect ${attributes(box)}/>${texts.join('')}</g>`;
}

export function* svgLines(vertices: readonly Vertex[]): Generator<string> {
  const sizes = vertices.map(linesOf).map((lines) => ({
    width: Math.max(...lines.map(textWidth)) + 2 * PADDING,
    height: lines.length * LINE_HEIGHT + PADDING,
  }));
  const links = [...directLinks(vertices)];
  const { width, height, boxes, frames, arrows, tangled } = layOut(sizes, links);
  if (tangled) {
    const detail = `It has ${vertices.length} boxes and ${links.length} arrows. Use Graphviz: clusterkit graph | dot -Tsvg`;
    throw failure('graph-too-large', 'The graph is too large to lay out', detail);
  }
  const size = { width: Math.ceil(width) + 2 * MARGIN, height: Math.ceil(height) + 2 * MARGIN };
  yield `<svg xmlns="http://www.w3.org/2000/svg" ${attributes(size)} viewBox="${-MARGIN} ${-MARGIN} ${size.width} ${size.height}">`;
  yield `<style>\n${STYLE}\n</style>`;
  yield `<marker id="head" ${attributes(ARROWHEAD)}><path d="${ARROWHEAD_PATH}" fill="#8892a0"/></marker>`;
  yield `<rect class="paper" ${attributes({ x: -MARGIN, y: -MARGIN, ...size })}/>`;
  for (const frame of frames) yield `<rect class="frame" ${attributes(frame)}/>`;
  for (const arrow of arrows) yield `<path class="arrow" d="${arrowPath(arrow)}"/>`;
  for (const [position, vertex] of vertices.entries()) yield vertexText(vertex, boxes.get(position)!);
  yield '</svg>';
}
