import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mermaidLines } from '../../src/drawing/formats.ts';
import { layOut } from '../../src/drawing/layout.ts';
import { directLinks } from '../../src/drawing/links.ts';
import { svgLines } from '../../src/drawing/svg.ts';

const graphs = fc
  .array(fc.record({ shown: fc.boolean(), picks: fc.array(fc.nat(), { maxLength: 3 }) }), {
    maxLength: 14,
    size: 'max',
  })
  .map((nodes) =>
    nodes.map(({ shown, picks }, at) => ({ shown, needs: at ? [...new Set(picks.map((n) => n % at))] : [] })),
  );

test('a link is kept just when no longer way through a shown node implies it', () => {
  const property = fc.property(graphs, (nodes) => {
    const reaches = (from, to) => nodes[from].needs.some((next) => next === to || reaches(next, to));
    const shown = [...nodes.keys()].filter((at) => nodes[at].shown);
    const expected = shown.flatMap((from) =>
      shown
        .filter((to) => reaches(from, to) && !shown.some((via) => reaches(from, via) && reaches(via, to)))
        .map((to) => `${from},${to}`),
    );
    expect(
      Array.from(
        directLinks(nodes, (node) => node.shown),
        String,
      ).sort(),
    ).toEqual(expected.sort());
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('boxes stay apart and inside, and each link has an arrow, even in a cycle', () => {
  const sizes = fc.array(
    fc.record({ width: fc.integer({ min: 20, max: 300 }), height: fc.integer({ min: 20, max: 90 }) }),
    {
      minLength: 1,
      maxLength: 24,
      size: 'max',
    },
  );
  const pairs = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.constant(0), fc.nat())), { maxLength: 30, size: 'max' });
  const property = fc.property(sizes, pairs, (given, picks) => {
    const unique = new Map(picks.map((pair) => pair.map((n) => n % given.length)).map((link) => [link.join(), link]));
    const links = [...unique.values()].filter(([from, to]) => from !== to);
    const { boxes, arrows, width, height } = layOut(given, links);
    const all = given.map((_, at) => boxes.get(at));
    const before = (a, b) => a.x + a.width <= b.x || a.y + a.height <= b.y;
    expect(all.filter((a) => all.some((b) => a !== b && !before(a, b) && !before(b, a)))).toEqual([]);
    expect(
      all.every((box) => box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + box.height <= height),
    ).toBe(true);
    const drawn = arrows.flatMap(({ waiters, needed }) =>
      waiters.flatMap((from) => needed.map((to) => `${from},${to}`)),
    );
    expect(drawn.sort()).toEqual(links.map(String).sort());
    expect(arrows.flatMap(({ points }) => points).every(({ x, y }) => Number.isFinite(x + y))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

const vertices = (count, needs) =>
  Array.from({ length: count }, (_, at) => ({
    text: `a.n${at}`,
    prefix: '',
    shape: 'box',
    needs: at ? needs(at) : [],
  }));

test('many boxes with one need share an arrow, and a graph past the limit is refused', () => {
  const lines = [...svgLines(vertices(2000, () => [0]))];
  expect(['<g ', '<path class="arrow"'].map((start) => lines.filter((line) => line.startsWith(start)).length)).toEqual([
    2000, 1,
  ]);
  expect(() => [...svgLines(vertices(2000, (at) => [at - 1]))]).toThrow('too large to lay out');
});

test('a name stays text in Mermaid and SVG', () => {
  const graph = [
    { text: 'a_b.c', prefix: '', shape: 'note', needs: [] },
    { text: '"]<b>`_&#\n%%', prefix: '', shape: 'box', needs: [0] },
  ];
  expect([...mermaidLines(graph)]).toEqual([
    'flowchart RL',
    '  n0(["a_b.c"])',
    '  n1["#34;#93;#60;b#62;#96;#95;#38;#35;#92;n#37;#37;"]',
    '  n1 --> n0',
  ]);
  expect([...svgLines(graph)].join('')).toContain('<title>&#34;]&#60;b&#62;`_&#38;#\\n%%</title>');
});
