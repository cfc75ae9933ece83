import type { Call } from './cloud.ts';
import { invalidField, unimplemented } from './errors.ts';
import { valueAt } from './fields.ts';
import type { Fields } from './fields.ts';

const TERM = /^\(?\s*([\w.-]+)\s*(!=|=|:|\beq\b|\bne\b)\s*(?:"([^"]*)"|'([^']*)'|([^\s()"']+))\s*\)?\s*(?:AND\s+)?/;
const PLAIN_PATTERN = /^(?:[\w/:@-]|\\?\.\*?)*$/;

function globMatches(glob: string, text: string): boolean {
  const [first = '', ...parts] = glob.split('*');
  const last = parts.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of parts) at = at < 0 || !text.includes(part, at) ? -1 : text.indexOf(part, at) + part.length;
  return at >= 0 && text.slice(at).endsWith(last);
}

/** Reads comparisons that are joined by AND. Anything else is refused, so that no filter is ignored. */
function parseFilter(filter: string): (item: Fields) => boolean {
  const terms: ((item: Fields) => boolean)[] = [];
  for (let rest = filter.trim(); rest !== '';) {
    const [term, field = '', operator = '', ...values] = TERM.exec(rest) ?? [];
    const wanted = values.find((value) => value !== undefined) ?? '';
    const isPattern = operator === 'eq' || operator === 'ne';
    if (!term || (isPattern && !PLAIN_PATTERN.test(wanted)))
      throw unimplemented(`the filter ${JSON.stringify(filter)}`);
    const glob = isPattern ? wanted.replaceAll('.*', '*').replaceAll('\\', '') : wanted;
    terms.push((item) => {
      const value = valueAt(item, field.split('.'));
      const matches =
        value !== undefined && globMatches(glob, typeof value === 'string' ? value : JSON.stringify(value));
      return matches !== (operator === '!=' || operator === 'ne');
    });
    rest = rest.slice(term.length);
  }
  return (item) => terms.every((term) => term(item));
}

interface Page<T> {
  readonly items: T[];
  readonly nextPageToken?: string;
}

/** One page of sorted keys. Its token names the last key, so a deletion between pages skips nothing. */
export function pageOf<T extends Fields>(
  { query, cloud }: Call,
  keys: readonly string[],
  read: (key: string) => T,
): Page<T> {
  const size = Math.min(Number(query.get('maxResults') ?? query.get('pageSize') ?? 0) || Infinity, cloud.pageSize);
  if (size < 0) throw invalidField('pageSize', size, 'Must not be negative.');
  const token = query.get('pageToken');
  const after = token === undefined ? undefined : /^after:(.*)$/s.exec(Buffer.from(token, 'base64url').toString())?.[1];
  if (token !== undefined && after === undefined) throw invalidField('pageToken', token, 'It is not from this list.');
  if ((query.get('orderBy') ?? 'name') !== 'name')
    throw unimplemented(`the order ${JSON.stringify(query.get('orderBy'))}`);
  const accepts = parseFilter(query.get('filter') ?? '');
  const rest = after === undefined ? keys : keys.filter((key) => key > after);
  // Filtering comes last, so a page may be empty and still not be the last, as Google's can.
  const items = rest.slice(0, size).map(read).filter(accepts);
  const isLast = rest.length <= size;
  return { items, nextPageToken: isLast ? undefined : Buffer.from(`after:${rest[size - 1]}`).toString('base64url') };
}

/** A list's answer, with the objects of a collection of the store under `field`. */
export function listing(call: Call, field: string, collection: string): Fields {
  const { store } = call.cloud;
  const { items, nextPageToken } = pageOf(call, store.keysIn(collection), (key) => store.get(key));
  return { [field]: items, nextPageToken };
}
