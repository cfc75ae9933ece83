// Prints a diff in the notation of Terraform's plans.
import { dynamicType, formatNumber, impliedJsonType, parseJson, valueFromJson } from '@clusterkit/hcl/internal';
import { align } from './alignment.ts';
import { diffValues, isMultiline } from './diff.ts';
import type { Diff, Edit, Entry, Side } from './diff.ts';
import { counted, printable, quoted } from './text.ts';
import type { Style } from './text.ts';

export interface Layout {
  readonly style: Style;
  /** False for a state, and for an object that is only forgotten. */
  readonly symbols: boolean;
  readonly showUnchanged: boolean;
  readonly depth: number;
}

type Of<Kind extends Diff['kind']> = Extract<Diff, { kind: Kind }> | (Diff & { kind: Kind });

/** They tell people which object they are looking at. */
const ALWAYS_SHOWN = new Set(['id', 'name', 'tags']);

export function symbol(edit: Edit, { green, red, yellow }: Style): string {
  if (edit === 'keep') return '   ';
  if (edit === 'change') return `  ${yellow('~')}`;
  return `  ${edit === 'add' ? green('+') : red('-')}`;
}

export function nameText(name: string): string {
  // Unicode classes are slow to compile, and most names are ASCII.
  return /^[a-z_][\w-]*$/i.test(name) || /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(name) ? name : quoted(name);
}

function margin({ depth, symbols, style }: Layout, edit: Edit = 'keep'): string {
  return '    '.repeat(depth) + (symbols ? `${symbol(edit, style)} ` : '');
}

function deeper(layout: Layout, showUnchanged: boolean = layout.showUnchanged): Layout {
  return { style: layout.style, symbols: layout.symbols, showUnchanged, depth: layout.depth + 1 };
}

function hiddenLine(count: number, noun: string, layout: Layout): string {
  return count === 0
    ? ''
    : `${margin(layout)}${layout.style.gray(`# (${counted(count, `unchanged ${noun}`)} hidden)`)}\n`;
}

function replaceNote({ replaces }: Diff, { style }: Layout): string {
  return replaces ? ` ${style.red('# forces replacement')}` : '';
}

/** One member's lines, from its margin to the end of its value. */
function member(head: string, diff: Diff, layout: Layout, toNull: boolean): string {
  let warning = '';
  if (diff.kind === 'masked' && diff.marking) {
    const news = diff.marking === 'gained' ? 'becomes sensitive' : 'stops being sensitive';
    warning = `${margin(layout)}# ${layout.style.yellow('Warning')}: this value ${news}${diff.sameValue ? ', but stays the same' : ''}.\n`;
  }
  return warning + margin(layout, diff.edit) + head + renderDiff(diff, layout, toNull);
}

/** `toNull` says whether a removed value is followed by `-> null`. */
export function renderDiff(diff: Diff, layout: Layout, toNull: boolean): string {
  const note = replaceNote(diff, layout);
  const ending = toNull && layout.symbols && diff.edit === 'remove' ? ` ${layout.style.gray('-> null')}` : '';
  const enclose = (open: string, body: string, close: string): string =>
    body === '' ? open + close + ending + note : `${open}${note}\n${body}${margin(layout)}${close}${ending}`;
  switch (diff.kind) {
    case 'scalar':
      return renderScalar(diff, layout, ending);
    case 'masked':
      return `(sensitive value)${ending}${note}`;
    case 'write-only':
      return `(write-only attribute)${ending}${note}`;
    case 'unknown':
      return `${diff.before ? `${renderDiff(diff.before, layout, false)} -> ` : ''}(known after apply)${note}`;
    case 'swap':
      return `${renderDiff(diff.before, layout, false)} ${layout.style.yellow('->')} ${renderDiff(diff.after, layout, false)}`;
    case 'list':
    case 'set':
      return enclose('[', itemLines(diff.items, diff.kind === 'list', layout), ']');
    case 'map':
      return enclose('{', entryLines(diff.entries, 'element', layout, diff.edit !== 'remove' && toNull), '}');
    case 'object':
      return enclose('{', entryLines(diff.entries, 'attribute', layout, false), '}');
    case 'block': {
      const body = entryLines(diff.entries, 'attribute', layout, true) + blockLines(diff, layout);
      return body === '' ? `{}${note}` : `{${note}\n${body}${margin(layout)}}`;
    }
  }
}

function entryLines(entries: readonly Entry[], noun: 'attribute' | 'element', layout: Layout, toNull: boolean): string {
  const names = entries.map(({ key }) => (noun === 'element' ? quoted(key) : nameText(key)));
  const width = names.reduce((widest, name) => Math.max(widest, name.length), 0);
  const inner = deeper(layout);
  let text = '';
  let hidden = 0;
  entries.forEach(({ key, diff }, index) => {
    const always = noun === 'attribute' && ALWAYS_SHOWN.has(key);
    if (diff.edit === 'keep' && !always && !layout.showUnchanged) hidden++;
    else {
      const comma = noun === 'element' && diff.kind === 'object' ? ',' : '';
      text += `${member(`${names[index]?.padEnd(width)} = `, diff, always ? deeper(layout, true) : inner, toNull)}${comma}\n`;
    }
  });
  return text + hiddenLine(hidden, noun, inner);
}

function blockLines({ entries, blocks }: Of<'block'>, layout: Layout): string {
  const inner = deeper(layout);
  const shown = blocks.filter(({ diff }) => diff.edit !== 'keep' || layout.showUnchanged);
  const lines = shown.map(({ key, label, diff }, index) => {
    const gap = entries.length > 0 && shown[index - 1]?.key !== key ? '\n' : '';
    return `${gap}${member(`${nameText(key)} ${label === undefined ? '' : `${quoted(label)} `}`, diff, inner, false)}\n`;
  });
  return (
    lines.join('') +
    (shown.length < blocks.length ? `\n${hiddenLine(blocks.length - shown.length, 'block', inner)}` : '')
  );
}

/** In a list, the neighbours of a change are shown too, since position matters. */
function itemLines(items: readonly Diff[], ordered: boolean, layout: Layout): string {
  const inner = deeper(layout);
  const isChanged = (index: number): boolean => (items[index]?.edit ?? 'keep') !== 'keep';
  let text = '';
  let hidden = 0;
  items.forEach((item, index) => {
    if (!layout.showUnchanged && !isChanged(index) && !(ordered && (isChanged(index - 1) || isChanged(index + 1)))) {
      hidden++;
      return;
    }
    if (ordered) [text, hidden] = [text + hiddenLine(hidden, 'element', inner), 0];
    text += `${member('', item, item.edit === 'keep' ? deeper(layout, true) : inner, false)},\n`;
  });
  return text + hiddenLine(hidden, 'element', inner);
}

function scalarText(value: Side, { style }: Layout): string {
  if (value?.kind === 'string') return quoted(value.value);
  if (value?.kind === 'number') return formatNumber(value.value);
  return value?.kind === 'bool' ? String(value.value) : style.gray('null');
}

function decodedJson(value: Side): Side {
  if (value?.kind !== 'string' || !(value.value.startsWith('{') || value.value.startsWith('['))) return undefined;
  try {
    const json = parseJson(value.value);
    return valueFromJson(json, impliedJsonType(json));
  } catch {
    return undefined;
  }
}

function renderScalar(diff: Of<'scalar'>, layout: Layout, ending: string): string {
  const { before, after, edit } = diff;
  const note = replaceNote(diff, layout);
  const arrow = ` ${layout.style.yellow('->')} `;
  const [oldJson, newJson] = [decodedJson(before), decodedJson(after)];
  const special = oldJson || newJson || isMultiline(before) || isMultiline(after);
  if (!special) {
    if (edit === 'change') return scalarText(before, layout) + arrow + scalarText(after, layout) + note;
    return (
      scalarText(after ?? before, layout) +
      ((after ?? before)?.kind === 'null' && edit !== 'remove' ? '' : ending) +
      note
    );
  }
  if (edit === 'change' && (before?.kind !== after?.kind || !oldJson !== !newJson)) {
    const old = renderScalar({ ...diff, edit: 'remove', replaces: false, after: undefined }, layout, '');
    return old + arrow + renderScalar({ ...diff, edit: 'add', before: undefined }, layout, '');
  }
  return oldJson || newJson ? renderJson(diff, oldJson, newJson, layout, ending) : renderHeredoc(diff, layout) + ending;
}

function renderJson(diff: Diff, before: Side, after: Side, layout: Layout, ending: string): string {
  // The text that they were read from has been masked already.
  const inside = diffValues(before, after, { type: dynamicType, replacePaths: [], reveal: true });
  const onlySpacing = diff.edit === 'change' && inside.edit === 'keep';
  const remark = onlySpacing ? ` # whitespace changes${diff.replaces ? ' force replacement' : ''}` : '';
  const note = onlySpacing ? '' : replaceNote(diff, layout);
  const inner = deeper(layout, layout.showUnchanged || onlySpacing);
  const text = renderDiff(inside, inner, false);
  if (!text.includes('\n')) return `jsonencode(${text})${remark}${note}`;
  return `jsonencode(${remark}\n${margin(inner, inside.edit === 'change' ? 'change' : 'keep')}${text}${note}\n${margin(layout)})${ending}`;
}

function renderHeredoc(diff: Of<'scalar'>, layout: Layout): string {
  const linesOf = (side: Side): string[] => (side?.kind === 'string' ? printable(side.value).trim().split('\n') : []);
  const [before, after] = [linesOf(diff.before), linesOf(diff.after)];
  const inner = deeper(layout);
  const lines =
    diff.edit === 'change'
      ? align(before, after).map(([x, y]) =>
          x === undefined
            ? margin(inner, 'add') + after[y ?? 0]
            : margin(inner, y === undefined ? 'remove' : 'keep') + before[x],
        )
      : (diff.after ? after : before).map((line) => margin(inner) + line);
  return `<<-EOT${replaceNote(diff, layout)}\n${lines.join('\n')}\n${margin(layout)}EOT`;
}
