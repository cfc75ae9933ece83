// The measures of text and the curves of arrows, which the SVG file and the plan's page share.
import type { Arrow } from './layout.ts';

/** Of a monospaced font at 12 pixels. */
const CHARACTER_WIDTH = 7.3;
const WIDE = /[\u1100-\u115f\u2e80-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f000}-\u{3ffff}]/gu;

export const ARROWHEAD = { viewBox: '0 0 8 8', refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: 'auto' };
export const ARROWHEAD_PATH = 'M0 0 8 4 0 8z';

export function textWidth(text: string): number {
  return Math.ceil(text.replace(WIDE, '__').length * CHARACTER_WIDTH);
}

/** Leaves out the middle, since addresses differ at their ends. */
export function shortened(text: string, most: number): string {
  const characters = Array.from(text);
  if (most < 1) return '';
  const tail = Math.floor(most / 2);
  if (characters.length <= most) return text;
  return `${characters.slice(0, most - tail - 1).join('')}…${characters.slice(characters.length - tail).join('')}`;
}

/** Passes through each point, level, so that it never swings into a box. */
export function arrowPath({ points }: Arrow): string {
  const rounded = points.map(({ x, y }) => ({ x: Math.round(x), y: Math.round(y) }));
  const steps = rounded.map(({ x, y }, index) => {
    const from = rounded[index - 1];
    if (!from) return `M${x} ${y}`;
    const middle = (from.x + x) / 2;
    return `C${middle} ${from.y} ${middle} ${y} ${x} ${y}`;
  });
  return steps.join('');
}
