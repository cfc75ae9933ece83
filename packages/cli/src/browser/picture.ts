import { layOut } from '../drawing/layout.ts';
import type { Size } from '../drawing/layout.ts';
import { ARROWHEAD, ARROWHEAD_PATH, arrowPath, shortened, textWidth } from '../drawing/shapes.ts';
import { KINDS } from '../report/model.ts';
import type { Entry, Group, Kind, Leaf, PageData } from '../report/model.ts';
import { byId, svg } from './elements.ts';
import { Viewport } from './viewport.ts';

type Member = Group | Leaf;

interface Drawn extends Size {
  readonly element: SVGGElement;
}

const PADDING = 12;
const SYMBOL_WIDTH = 26;
const CARD_HEIGHT = 44;
const CHIP_HEIGHT = 26;
const LONGEST_LABEL = 40;
const CAPTION_SCALE = 0.85;
/** Larger plans start with everything folded. */
const MOST_UNFOLDED = 30;
const SMALLEST_FIRST_SCALE = 0.45;

const isGroup = (member: Member): member is Group => 'members' in member;

/** The graph: a card for each object, inside a frame for each module and each resource with several instances. */
export class Picture {
  readonly viewport: Viewport;
  readonly #data: PageData;
  readonly #onChoice: (entry: Entry) => void;
  readonly #scene = svg('g');
  /** The objects in each member, at any depth. */
  readonly #contents = new Map<Member, Entry[]>();
  /** From the root down to each object. */
  readonly #trails = new Map<Entry, Member[]>();
  readonly #cards = new Map<Member, SVGGElement>();
  #arrows: (readonly [arrow: SVGElement, ends: readonly Member[]])[] = [];
  #unfolded = new Set<Group>();
  #chosen: Entry | undefined;
  #matches: ReadonlySet<Entry> | undefined;

  constructor(data: PageData, onChoice: (entry: Entry) => void) {
    this.#data = data;
    this.#onChoice = onChoice;
    const head = svg('marker', { id: 'head', ...ARROWHEAD }, [svg('path', { d: ARROWHEAD_PATH })]);
    byId('graph').append(head, this.#scene);
    this.viewport = new Viewport(byId('graph'), this.#scene);
    this.#index(data.root, []);
    // One folded box alone would show nothing.
    for (let { members } = data.root; members.length === 1 && isGroup(members[0]!); { members } = members[0])
      this.#unfolded.add(members[0]);
    if (data.entries.length <= MOST_UNFOLDED) this.#unfolded = this.#allGroups;
    this.#redraw();
    this.viewport.fit(SMALLEST_FIRST_SCALE);
  }

  foldAll(folded: boolean): void {
    this.#unfolded = folded ? new Set() : this.#allGroups;
    this.#redraw();
    this.viewport.fit();
  }

  /** Dims all else. Undefined dims nothing. */
  match(entries: ReadonlySet<Entry> | undefined): void {
    this.#matches = entries;
    this.#mark();
  }

  choose(entry: Entry): void {
    this.#chosen = entry;
    const trail = this.#trails.get(entry)!;
    if (!this.#cards.has(trail.at(-1)!)) {
      for (const group of trail.filter(isGroup)) this.#unfolded.add(group);
      this.#redraw();
    }
    this.#mark();
    this.viewport.reveal(this.#cards.get(trail.at(-1)!)!);
  }

  #index(member: Member, above: readonly Member[]): Entry[] {
    const trail = [...above, member];
    const entries = isGroup(member)
      ? member.members.flatMap((each) => this.#index(each, trail))
      : [this.#data.entries[member.entry]!];
    if (!isGroup(member)) this.#trails.set(entries[0]!, trail);
    this.#contents.set(member, entries);
    return entries;
  }

  get #allGroups(): Set<Group> {
    return new Set([...this.#contents.keys()].filter(isGroup));
  }

  #redraw(): void {
    this.#cards.clear();
    this.#arrows = [];
    byId('tangled').hidden = true;
    const drawn = this.#inside(this.#data.root);
    this.#scene.replaceChildren(drawn.element);
    this.viewport.size = drawn;
    this.#mark();
  }

  #mark(): void {
    const trail = new Set(this.#chosen && this.#trails.get(this.#chosen));
    for (const [member, card] of this.#cards) {
      const matches = this.#contents.get(member)!.some((entry) => this.#matches?.has(entry) ?? true);
      card.classList.toggle('dimmed', !matches);
      card.classList.toggle('chosen', trail.has(member) && card.ariaExpanded !== 'true');
    }
    for (const [arrow, ends] of this.#arrows)
      arrow.classList.toggle(
        'chosen',
        ends.some((end) => trail.has(end)),
      );
  }

  #inside({ members, links }: Group): Drawn {
    const drawn = members.map((member) => (isGroup(member) ? this.#group(member) : this.#leaf(member)));
    const { width, height, boxes, frames, arrows, tangled } = layOut(drawn, links);
    if (tangled) byId('tangled').hidden = false;
    const element = svg('g');
    for (const frame of frames) element.append(svg('rect', { class: 'bundle', ...frame }));
    for (const arrow of arrows) {
      const path = element.appendChild(svg('path', { class: 'arrow', d: arrowPath(arrow) }));
      this.#arrows.push([path, arrow.waiters.concat(arrow.needed).map((position) => members[position]!)]);
    }
    for (const [position, part] of drawn.entries()) {
      const { x, y } = boxes.get(position)!;
      element.append(svg('g', { transform: `translate(${x} ${y})` }, [part.element]));
    }
    return { element, width, height };
  }

  /** `counts` follow the title, each in its own colour. */
  #card(member: Member, kind: Kind, symbol: string, name: string, counts: [Kind, string][] = [], least = 0): Drawn {
    const [title, caption] = [shortened(member.title, LONGEST_LABEL), shortened(member.caption, LONGEST_LABEL)];
    const titleWidth = counts.reduce((sum, [, text]) => sum + textWidth(` ${text}`), textWidth(title));
    const width = Math.max(least, SYMBOL_WIDTH + Math.max(titleWidth, textWidth(caption) * CAPTION_SCALE) + PADDING);
    const height = caption ? CARD_HEIGHT : CHIP_HEIGHT;
    const spans = counts.map(([each, text]) => svg('tspan', { class: each }, [` ${text}`]));
    const element = svg('g', { class: `card ${kind}` }, [
      svg('title', {}, [name]),
      svg('rect', { width, height }),
      svg('text', { class: 'symbol', x: SYMBOL_WIDTH / 2 + 1, y: height / 2 + 5 }, [symbol]),
      svg('text', { class: 'caption', x: SYMBOL_WIDTH, y: 17 }, [caption]),
      svg('text', { x: SYMBOL_WIDTH, y: caption ? 33 : 17 }, [title, ...spans]),
    ]);
    this.#cards.set(member, element);
    return { element, width, height };
  }

  #leaf(leaf: Leaf): Drawn {
    const entry = this.#data.entries[leaf.entry]!;
    const { symbol, label } = KINDS[entry.kind];
    const card = this.#card(leaf, entry.kind, symbol, `${label} ${entry.title}`);
    card.element.addEventListener('click', () => this.#onChoice(entry));
    return card;
  }

  #group(group: Group): Drawn {
    const entries = this.#contents.get(group)!;
    const counts = (Object.keys(KINDS) as Kind[])
      .map((kind) => [kind, entries.filter((entry) => entry.kind === kind).length] as const)
      .filter(([, count]) => count > 0);
    const name = `${group.caption} ${group.title}: ${counts.map(([kind, count]) => `${count} ${kind}`).join(', ')}`;
    const inside = this.#unfolded.has(group) ? this.#inside(group) : undefined;
    const texts = counts.map(([kind, count]): [Kind, string] => [kind, `${KINDS[kind].symbol}${count}`]);
    const card = this.#card(
      group,
      counts[0]![0],
      inside ? '▾' : '▸',
      name,
      texts,
      inside && inside.width + 2 * PADDING,
    );
    const { element: handle, width } = card;
    Object.assign(handle, { tabIndex: 0, role: 'button', ariaExpanded: String(inside !== undefined) });
    handle.addEventListener('click', () => this.#toggle(group));
    handle.addEventListener('keydown', (event) => {
      if (event.key !== 'Enter' && event.key !== ' ') return;
      event.preventDefault();
      this.#toggle(group);
    });
    // A click focuses too, and must not pull the box from under the pointer.
    handle.addEventListener(
      'keyup',
      ({ key }) => key === 'Tab' && this.viewport.reveal(handle.querySelector('.symbol')!),
    );
    if (!inside) {
      handle.querySelector('rect')!.before(svg('rect', { x: 4, y: 4, width, height: card.height }));
      return card;
    }
    const height = card.height + inside.height + PADDING;
    inside.element.setAttribute('transform', `translate(${PADDING} ${card.height})`);
    const frame = svg('rect', { class: 'frame', width, height });
    return { element: svg('g', {}, [frame, handle, inside.element]), width, height };
  }

  #toggle(group: Group): void {
    if (!this.#unfolded.delete(group)) this.#unfolded.add(group);
    this.viewport.hold(this.#cards.get(group)!, () => {
      this.#redraw();
      return this.#cards.get(group)!;
    });
    this.#cards.get(group)!.focus({ preventScroll: true });
  }
}
