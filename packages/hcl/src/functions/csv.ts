import { dynamicType, listValue, objectValue, stringValue } from '../values/index.ts';
import type { Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { define, quoted, stringParameter, textOf } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

function closingQuote(text: string, opening: number): number {
  let quote = text.indexOf('"', opening + 1);
  while (quote >= 0 && text[quote + 1] === '"') quote = text.indexOf('"', quote + 2);
  return quote;
}

/** RFC 4180, with empty lines passed over. */
function readRecords(source: string): string[][] {
  const text = source.replace(/\r(?=\n|$)/g, '');
  const records: string[][] = [];
  const bareField = /[^,\n"]*/y;
  let offset = 0;
  const fail = (problem: string): never => {
    throw new FunctionError(
      `the CSV is invalid on its line ${text.slice(0, offset).split('\n').length}: ${problem}`,
      0,
    );
  };
  const readField = (): string => {
    const start = offset;
    if (text[start] !== '"') {
      bareField.lastIndex = start;
      offset += bareField.exec(text)![0].length;
      return text.slice(start, offset);
    }
    offset = closingQuote(text, start) + 1 || fail('a quote is never closed');
    return text.slice(start + 1, offset - 1).replaceAll('""', '"');
  };

  for (; offset < text.length; offset++) {
    if (text[offset] === '\n') continue;
    const record = [readField()];
    while (text[offset] === ',') {
      offset++;
      record.push(readField());
    }
    if (offset < text.length && text[offset] !== '\n') fail('quote the whole field, and double each quote inside it');
    const columns = (records[0] ?? record).length;
    if (record.length !== columns) fail(`it has ${record.length} fields, but the header has ${columns}`);
    records.push(record);
  }
  return records;
}

function decode(text: string): Value {
  const [header, ...records] = readRecords(text);
  if (!header) throw new FunctionError('the CSV needs a header line that names the columns', 0);
  const seen = new Set<string>();
  for (const name of header) {
    if (seen.has(name)) throw new FunctionError(`two columns are named ${quoted(name)}`, 0);
    seen.add(name);
  }
  const row = (fields: string[]): Value =>
    objectValue(header.map((name, index) => [name, stringValue(fields[index]!)]));
  return listValue(row(header).type, records.map(row));
}

export function csvFunctions(): FunctionGroup {
  return {
    csvdecode: define({
      parameters: [stringParameter('str')],
      returns: dynamicType,
      call: ([text]) => decode(textOf(text)),
    }),
  };
}
