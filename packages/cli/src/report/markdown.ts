// A plan as one comment on a pull request. All that comes from a user stands in code, where nothing is a link or a tag.
import { shortened } from '../drawing/shapes.ts';
import { markupText } from '../render/markup.ts';
import { counted } from '../render/text.ts';
import { KINDS } from './model.ts';
import type { Entry, Report, Section } from './model.ts';

/** GitHub takes 65,536 characters. The rest is for the closing note, and for what a job adds around the plan. */
const MOST_BYTES = 60_000;
const LONGEST_NAME = 300;
/** In characters, so that one change leaves room for others. */
const LONGEST_DIFF = 8000;
const LONGEST_LINE = 500;

function fenceFor(text: string, shortest: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), shortest));
}

function code(whole: string): string {
  const text = shortened(whole, LONGEST_NAME);
  const fence = fenceFor(text, 1);
  return fence === '`' ? `\`${text}\`` : `${fence} ${text} ${fence}`;
}

function details(summary: string, diff: Section['diff']): string {
  const lines: string[] = [];
  let length = 0;
  for (const line of diff) {
    if (length > LONGEST_DIFF) break;
    length += Math.min(line.length, LONGEST_LINE);
    const cut = line.length > LONGEST_LINE ? ` (${line.length - LONGEST_LINE} characters left out)` : '';
    // GitHub colours a changed line that begins with an exclamation mark.
    lines.push(shortened(line, LONGEST_LINE).replace(/^~/, '!') + cut);
  }
  if (lines.length < diff.length) lines.push(`# ${counted(diff.length - lines.length, 'more line')} left out`);
  const text = lines.join('\n');
  const fence = fenceFor(text, 3);
  return `<details><summary>${summary}</summary>\n\n${fence}diff\n${text}\n${fence}\n\n</details>\n`;
}

const label = ({ kind }: Entry): string => KINDS[kind].label;
const warningLine = (entry: Entry): string =>
  `> - **${label(entry)}** ${code(entry.title)} because ${code(entry.reason!.replace(/^because /, ''))}\n`;
const nameLine = (entry: Entry): string => `- ${label(entry)} ${code(entry.title)}\n`;
const entryDetails = (entry: Entry): string =>
  details(`${label(entry)} <code>${markupText(shortened(entry.title, LONGEST_NAME))}</code>`, entry.diff);

/** Room goes first to what is destroyed, then to outputs and drift, then to diffs, and what remains to bare names. */
export function markdownOf({ summary, caution, facts, entries, sections }: Report): string {
  let text = `### ${summary}\n\n${facts.map(code).join(' · ')}\n\n`;
  let room = MOST_BYTES - Buffer.byteLength(text);
  /** Takes items while they leave `reserve` bytes. */
  const take = <T>(items: readonly T[], write: (item: T) => string, reserve: number = 0): string[] => {
    const parts: string[] = [];
    for (const item of items) {
      const part = write(item);
      if (room - Buffer.byteLength(part) < reserve) break;
      room -= Buffer.byteLength(part);
      parts.push(part);
    }
    return parts;
  };
  const changed = entries.filter(({ kind }) => kind !== 'unchanged');
  const lost = changed.filter(({ reason }) => reason);
  const warnings = take(lost, warningLine);
  const extras = take(sections, ({ title, diff }) => details(title, diff), room / 2);
  const namesSize = changed.slice(lost.length).reduce((sum, entry) => sum + Buffer.byteLength(nameLine(entry)), 0);
  const diffs = take(changed, entryDetails, Math.min(namesSize, room / 3));
  const rest = changed.slice(diffs.length < warnings.length ? warnings.length : diffs.length);
  const names = take(rest, nameLine);

  const more = lost.length > warnings.length ? `> - and ${lost.length - warnings.length} more\n` : '';
  if (caution) text += `> [!CAUTION]\n> **${caution}**\n>\n${warnings.join('')}${more}\n`;
  text += diffs.concat(extras).join('');
  if (names.length > 0)
    text += `<details><summary>${counted(names.length, 'more change')}</summary>\n\n${names.join('')}\n</details>\n`;
  const missing = [
    diffs.length < changed.length && `the diffs of ${changed.length - diffs.length} of ${changed.length} changes`,
    names.length < rest.length && `the names of ${rest.length - names.length} of those`,
    ...sections.slice(extras.length).map(({ title }) => `"${title}"`),
  ].filter(Boolean);
  if (missing.length === 0) return text;
  return `${text}\n**Left out to fit a comment:** ${missing.join('; ')}. \`clusterkit show\` prints the whole plan.\n`;
}
