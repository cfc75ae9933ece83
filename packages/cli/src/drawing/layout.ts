// Places boxes and the arrows between them. It runs in the browser too, so it uses nothing of Node's.
import { Graph, layout } from '@dagrejs/dagre';

interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

export type Box = Size & Point;

/** Positions in a list of boxes: one that waits, and the one that must come first. */
export type Link = readonly [waiter: number, needed: number];

export interface Arrow {
  readonly waiters: readonly number[];
  readonly needed: readonly number[];
  readonly points: readonly Point[];
}

export interface Layout extends Size {
  /** By the positions that the links use. */
  readonly boxes: ReadonlyMap<number, Box>;
  /** Each surrounds boxes that share all their arrows. */
  readonly frames: readonly Box[];
  readonly arrows: readonly Arrow[];
  /** Some boxes were too many or too tangled, and stand in rows with no arrows. */
  readonly tangled: boolean;
}

const GAP = 14;
const COLUMN_GAP = 56;
const HEAD_ROOM = 8;
const ASPECT = 1.3;
/** Fewer boxes with the same neighbours read better with an arrow each. */
const SMALLEST_BUNDLE = 7;
/** dagre recurses along a chain, and slows sharply with the number of columns that arrows cross. */
const MOST_BOXES = 1200;
const MOST_CROSSED_COLUMNS = 6000;
const MOST_BOXES_FOR_SHORTEST_ARROWS = 300;

function grouped<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

function combine(placed: readonly (readonly [Layout, Point])[], size: Size, arrows: readonly Arrow[] = []): Layout {
  const moved = <T extends Point>(item: T, by: Point): T => ({ ...item, x: item.x + by.x, y: item.y + by.y });
  const inner = placed.flatMap(([part, at]) =>
    part.arrows.map((arrow) => ({ ...arrow, points: arrow.points.map((point) => moved(point, at)) })),
  );
  return {
    ...size,
    boxes: new Map(placed.flatMap(([part, at]) => Array.from(part.boxes, ([id, box]) => [id, moved(box, at)]))),
    frames: placed.flatMap(([part, at]) => part.frames.map((frame) => moved(frame, at))),
    arrows: arrows.concat(inner),
    tangled: placed.some(([part]) => part.tangled),
  };
}

/** Fills rows, so that the whole is about as wide as a screen is for its height. */
function inRows(parts: readonly Layout[], margin: number = 0): Layout {
  const area = parts.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const limit = parts.reduce((widest, { width }) => Math.max(widest, width), Math.sqrt(area * ASPECT));
  let [x, y, width, height] = [0, 0, 0, 0];
  const placed = parts.map((part) => {
    if (x + part.width > limit) [x, y] = [0, height + GAP];
    const at = { x: x + margin, y: y + margin };
    [width, height] = [Math.max(width, x + part.width), Math.max(height, y + part.height)];
    x += part.width + GAP;
    return [part, at] as const;
  });
  return combine(placed, { width: width + 2 * margin, height: height + 2 * margin });
}

function bundle(parts: readonly Layout[]): Layout {
  const rows = inRows(parts, GAP);
  return { ...rows, frames: [{ x: 0, y: 0, width: rows.width, height: rows.height }] };
}

/** An estimate, which takes the boxes to be in the order in which they can run. */
function crossedColumns(links: readonly Link[]): number {
  const columns = new Map<number, number>();
  const columnOf = (id: number): number => columns.get(id) ?? 0;
  for (const [waiter, needed] of links.toSorted(([left], [right]) => left - right))
    columns.set(waiter, Math.max(columnOf(waiter), columnOf(needed) + 1));
  return links.reduce((sum, [waiter, needed]) => sum + Math.abs(columnOf(waiter) - columnOf(needed)), 0);
}

const middleOf = ({ x, width }: Box): number => Math.round(x + width / 2);

/** An arrow runs level through each column, and changes height only in the gaps, where no box is. */
function crossing(from: Box, to: Box, bends: readonly Point[], columnWidths: ReadonlyMap<number, number>): Point[] {
  const heading = Math.sign(middleOf(to) - middleOf(from));
  const across = ({ x, y }: Point): [Point, Point] => {
    const half = (heading * (columnWidths.get(Math.round(x)) ?? 0)) / 2;
    return [
      { x: x - half, y },
      { x: x + half, y },
    ];
  };
  const level = (box: Box, offset: number): Point => ({
    x: middleOf(box) + heading * offset,
    y: box.y + box.height / 2,
  });
  return [
    level(from, from.width / 2),
    across(level(from, 0))[1],
    ...bends.flatMap(across),
    level(to, -columnWidths.get(middleOf(to))! / 2 - HEAD_ROOM),
    level(to, -to.width / 2),
  ];
}

function inColumns(parts: ReadonlyMap<number, Layout>, links: readonly Link[]): Layout {
  if (parts.size > MOST_BOXES || crossedColumns(links) > MOST_CROSSED_COLUMNS)
    return { ...inRows([...parts.values()]), tangled: true };
  const ranker = parts.size > MOST_BOXES_FOR_SHORTEST_ARROWS ? 'tight-tree' : 'network-simplex';
  // dagre's declarations do not resolve under Node's rules, so what it gives back is typed here.
  const graph = new Graph();
  graph.setGraph({ rankdir: 'LR', ranker, nodesep: GAP, edgesep: GAP / 2, ranksep: COLUMN_GAP });
  for (const [id, { width, height }] of parts) graph.setNode(`${id}`, { width, height });
  for (const [waiter, needed] of links) graph.setEdge(`${needed}`, `${waiter}`, {});
  layout(graph);
  const boxOf = (id: number): Box => {
    const { x, y, width, height } = graph.node(`${id}`) as Box;
    return { x: x - width / 2, y: y - height / 2, width, height };
  };
  const columnWidths = new Map<number, number>();
  for (const box of Array.from(parts.keys(), boxOf))
    columnWidths.set(middleOf(box), Math.max(box.width, columnWidths.get(middleOf(box)) ?? 0));
  const arrows = links.map(([waiter, needed]) => {
    const [from, to] = [boxOf(waiter), boxOf(needed)];
    // Of dagre's bends, every other one is in a gap between columns, and a curve does better without those.
    const bends = (graph.edge(`${needed}`, `${waiter}`).points as Point[]).slice(1, -1).filter((_, at) => at % 2 === 1);
    const points = crossing(from, to, bends.toReversed(), columnWidths);
    return { waiters: [...parts.get(waiter)!.boxes.keys()], needed: [...parts.get(needed)!.boxes.keys()], points };
  });
  const { width, height } = graph.graph() as Size;
  return combine(
    Array.from(parts, ([id, part]) => [part, boxOf(id)]),
    { width, height },
    arrows,
  );
}

/** Names each box's connected part by one of its members. */
function components(neighbours: readonly (readonly Link[])[]): number[] {
  const names = neighbours.map(() => -1);
  for (const start of names.keys()) {
    for (const pending = [start]; pending.length > 0;) {
      const id = pending.pop()!;
      if (names[id] !== -1) continue;
      names[id] = start;
      for (const [waiter, needed] of neighbours[id]!) pending.push(waiter === id ? needed : waiter);
    }
  }
  return names;
}

/** What must come first stands on the left. No link may be given twice. */
export function layOut(sizes: readonly Size[], links: readonly Link[]): Layout {
  const neighbours = sizes.map((): Link[] => []);
  for (const link of links) for (const id of link) neighbours[id]!.push(link);
  const single = (id: number): Layout => {
    const { width, height } = sizes[id]!;
    const boxes = new Map([[id, { x: 0, y: 0, width, height }]]);
    return { width, height, boxes, frames: [], arrows: [], tangled: false };
  };
  const company = (id: number): string =>
    neighbours[id]!.map(([waiter, needed]) => (waiter === id ? `<${needed}` : `>${waiter}`))
      .sort()
      .join('');
  // A thousand boxes that wait for one thing would else make a column a thousand high. The first stands for them all.
  const parts = new Map<number, Layout>();
  for (const [shared, ids] of grouped(sizes.keys(), company)) {
    if (shared !== '' && ids.length >= SMALLEST_BUNDLE) parts.set(ids[0]!, bundle(ids.map(single)));
    else for (const id of ids) parts.set(id, single(id));
  }
  const names = components(neighbours);
  const kept = links.filter((link) => link.every((id) => parts.has(id)));
  const linksIn = grouped(kept, ([waiter]) => names[waiter]);
  const islands = Array.from(
    grouped(parts, ([id]) => names[id]),
    ([name, members]) => (members.length === 1 ? members[0]![1] : inColumns(new Map(members), linksIn.get(name)!)),
  );
  return inRows(islands.sort((left, right) => right.height - left.height || right.boxes.size - left.boxes.size));
}
