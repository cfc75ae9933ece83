import { instanceAddress } from '@clusterkit/graph/internal';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createStyle } from '../../src/render/text.ts';
import { Board } from '../../src/views/board.ts';

const addressOf = (key) => instanceAddress([], { mode: 'managed', type: 'k3s_cluster', name: 'main' }, key);
const operation = (key, status) => ({ type: 'operation', operation: 'create', status, address: addressOf(key) });
const part = (key, name, activity, rest = {}) => ({ type: 'part', address: addressOf(key), name, activity, ...rest });

test('shows each change with its nodes and downloads, and the busy ones when rows are short', () => {
  let now = 0;
  const changes = [0, 1, 2, 3].map((key) => ({ address: addressOf(key), action: 'create' }));
  const board = new Board({ changes }, createStyle(false), () => now);
  for (const key of [0, 1, 2]) board.observe(operation(key, 'started'));
  board.observe(operation(1, 'complete'));
  board.observe(operation(2, 'failed'));
  now = 60_000;
  board.observe(part(0, 's1', 'Ready', { status: 'done' }));
  board.observe(part(0, 's2', 'Starting'));
  board.observe(part(0, 'a1', 'Waiting', { status: 'waiting' }));
  board.observe(part(0, 'old', 'Downloading', { bytes: { received: 5, total: 5 } }));
  board.observe(part(0, 'k3s', 'Downloading', { bytes: { received: 0, total: 2 ** 21 } }));
  now = 65_000;
  board.observe(part(0, 'k3s', 'Downloading', { bytes: { received: 2 ** 20, total: 2 ** 21 } }));
  expect(board.lines(80, 24)).toEqual([
    '  1m5s [######..................] 1 of 4 done, 1 failed, 1 running',
    '  1m5s Creating   k3s_cluster.main[0]',
    '         s1   Ready',
    '    5s   s2   Starting',
    '         a1   Waiting',
    '    5s   k3s  Downloading [############............] 1.0 of 2.0 MiB',
  ]);
  expect(board.lines(40, 9).slice(2)).toEqual([
    '    5s   s2   Starting',
    '    5s   k3s  1.0 of 2.0 MiB',
    '         and 2 more',
  ]);
});

test('fits any terminal, and passes no control character', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'bcdefgh', '\n', '\t', '\u001b', '\u202e'), maxLength: 20 });
  const bytes = fc.option(fc.record({ received: fc.nat(), total: fc.option(fc.nat(), { nil: undefined }) }), {
    nil: undefined,
  });
  const works = fc.array(fc.tuple(text, text, fc.array(fc.tuple(text, text, bytes))), { maxLength: 30 });
  const property = fc.property(
    works,
    fc.integer({ min: 1, max: 100 }),
    fc.integer({ min: 1, max: 40 }),
    (all, columns, rows) => {
      const board = new Board({ changes: [] }, createStyle(false), () => 0);
      for (const [key, line, parts] of all) {
        board.observe(operation(key, 'started'));
        board.observe({ type: 'step', address: addressOf(key), line });
        for (const [name, activity, progress] of parts) board.observe(part(key, name, activity, { bytes: progress }));
      }
      const lines = board.lines(columns, rows);
      expect(lines.length).toBeLessThan(rows);
      expect(lines.filter((line) => line.length >= columns || /\p{C}/u.test(line))).toEqual([]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
