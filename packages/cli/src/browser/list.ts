import { KINDS } from '../report/model.ts';
import type { Entry, Kind, Report, Section } from '../report/model.ts';
import { byId, html } from './elements.ts';

const ROWS_AT_ONCE = 200;
const LINE_CLASSES: Readonly<Record<string, Kind>> = { '+': 'create', '-': 'destroy', '~': 'update' };

const searchable = (text: string): string => text.toLowerCase().replace(/ +/g, ' ');
const isEntry = (section: Section): section is Entry => 'kind' in section;

/** The panel is narrow, so names are not padded, and a long line wraps under its own start. */
function lineOf(line: string, query: string, hasText: boolean): HTMLElement {
  const [symbol, text] = [line[0]!, line.slice(1).trimStart()];
  const indent = line.slice(1, line.length - text.length).replace(/^ {1,4}/, '');
  const pieces = (hasText ? text : text.replace(/^([\w-]+|"[^"]*") +=/, '$1 ='))
    .split(/(# forces replacement$|\(known after apply\)|\(sensitive value\)|^# .*)/)
    .map((piece, index) =>
      index % 2 === 0 ? piece : html(piece === '# forces replacement' ? 'strong' : 'em', {}, [piece]),
    );
  const found = query !== '' && searchable(line).includes(query);
  const classes = `${LINE_CLASSES[symbol] ?? 'unchanged'}${found ? ' found' : ''}`;
  return html('div', { class: classes }, [
    html('i', {}, [`${symbol === ' ' ? '  ' : symbol}  ${indent}`]),
    html('span', {}, pieces),
  ]);
}

function diffOf({ diff }: Section, query: string): HTMLElement {
  // In a text of several lines, the spaces may be all that changes.
  const hasText = diff.some((line) => line.includes('<<-EOT'));
  const lines = (diff.length > 0 ? diff : [' # Nothing changes.']).map((line) => lineOf(line, query, hasText));
  return html('div', { class: 'diff' }, lines);
}

/** The changes, the gravest first, with their search and filters. */
export class List {
  readonly #report: Report;
  readonly #onChoice: (entry: Entry) => void;
  readonly #onMatch: (entries: ReadonlySet<Entry> | undefined) => void;
  readonly #search = byId('search') as HTMLInputElement;
  readonly #rows = new Map<Section, HTMLDetailsElement>();
  readonly #texts = new Map<Section, string>();
  /** With none, every kind that is a change. */
  readonly #kinds = new Set<Kind>();

  constructor(
    report: Report,
    onChoice: (entry: Entry) => void,
    onMatch: (entries: ReadonlySet<Entry> | undefined) => void,
  ) {
    this.#report = report;
    this.#onChoice = onChoice;
    this.#onMatch = onMatch;
    for (const kind of new Set(report.entries.map((entry) => entry.kind))) byId('kinds').append(this.#filter(kind));
    this.#search.addEventListener('input', () => this.#refresh());
    this.#refresh();
  }

  /** Opens an object's diff, even if the filters hide it. */
  open(entry: Entry): void {
    const row = this.#rows.get(entry) ?? byId('list').insertBefore(this.#row(entry), byId('list').firstChild);
    row.open = true;
    row.scrollIntoView({ block: 'start' });
  }

  get #query(): string {
    return searchable(this.#search.value.trim());
  }

  #filter(kind: Kind): HTMLElement {
    const count = this.#report.entries.filter((entry) => entry.kind === kind).length;
    const button = html('button', { class: kind, 'aria-pressed': false }, [
      `${KINDS[kind].label} `,
      html('b', {}, [`${count}`]),
    ]);
    button.addEventListener('click', () => {
      if (!this.#kinds.delete(kind)) this.#kinds.add(kind);
      button.ariaPressed = String(this.#kinds.has(kind));
      this.#refresh();
    });
    return button;
  }

  #isWanted(section: Section, query: string): boolean {
    const kind = isEntry(section) ? section.kind : undefined;
    if (this.#kinds.size > 0 && !(kind && this.#kinds.has(kind))) return false;
    if (query === '') return kind !== 'unchanged' || this.#kinds.has(kind);
    if (!this.#texts.has(section)) this.#texts.set(section, searchable([section.title, ...section.diff].join('\n')));
    return this.#texts.get(section)!.includes(query);
  }

  #refresh(): void {
    const query = this.#query;
    const { entries, sections } = this.#report;
    const wanted = entries.filter((entry) => this.#isWanted(entry, query));
    const isFiltered = query !== '' || this.#kinds.size > 0;
    byId('count').textContent = isFiltered ? `${wanted.length} of ${entries.length} objects match` : '';
    this.#onMatch(isFiltered ? new Set(wanted) : undefined);
    this.#rows.clear();
    byId('list').replaceChildren();
    this.#append([...wanted, ...sections.filter((section) => this.#isWanted(section, query))]);
  }

  #append(sections: readonly Section[]): void {
    for (const section of sections.slice(0, ROWS_AT_ONCE))
      byId('list').append(this.#rows.get(section) ?? this.#row(section));
    const rest = sections.slice(ROWS_AT_ONCE);
    if (rest.length === 0) return;
    const more = byId('list').appendChild(html('button', {}, [`Show more (${rest.length} left)`]));
    more.addEventListener('click', () => {
      more.remove();
      this.#append(rest);
      this.#rows.get(rest[0]!)!.querySelector('summary')!.focus();
    });
  }

  #row(section: Section): HTMLDetailsElement {
    const entry = isEntry(section) ? section : undefined;
    const summary = html('summary', {}, [html(entry ? 'code' : 'strong', {}, [section.title])]);
    if (entry) summary.prepend(html('b', {}, [KINDS[entry.kind].label]));
    if (entry?.reason) summary.append(html('small', {}, [entry.reason]));
    const row = html('details', { class: entry?.kind ?? 'section' }, [summary]);
    row.addEventListener('toggle', () => {
      if (row.children.length === 1) row.append(diffOf(section, this.#query));
    });
    summary.addEventListener('click', () => entry && !row.open && this.#onChoice(entry));
    this.#rows.set(section, row);
    return row;
  }
}
