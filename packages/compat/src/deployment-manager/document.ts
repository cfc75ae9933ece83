import { failure, type Range, type Source } from '@clusterkit/hcl';
import { YamlError } from '@clusterkit/hcl/internal/yaml';
import type { Rendering } from './jinja/renderer.ts';
import { isDict, type Dict, type Py } from './jinja/values.ts';
import { loadYaml } from './pyyaml.ts';

/** A configuration, a schema or what a template gave, with the way back to the lines that wrote it. */
export interface Document {
  readonly root: Py;
  /** The line of `key` in one of its mappings, or of the mapping itself. */
  rangeOf(mapping: Py, key?: Py): Range;
}

export function invalid(summary: string, detail: string, range?: Range): never {
  throw failure('invalid-deployment', summary, detail, range);
}

/** Gives where a line starts and ends, from 1. */
function lineFinder(text: string): (line: number) => [start: number, end: number] {
  let starts: number[] | undefined;
  return (line) => {
    starts ??= [0, ...Array.from(text.matchAll(/[\n\u0085\u2028\u2029]/g), ({ index }) => index + 1)];
    const start = starts[line - 1] ?? starts.at(-1)!;
    return [start, (starts[line] ?? text.length + 1) - 1];
  };
}

function restOfLine(source: Source, offset: number): Range {
  const end = source.text.indexOf('\n', offset);
  return { source, start: offset, end: end < 0 ? source.text.length : end };
}

export function lineRange(source: Source, line: number): Range {
  return restOfLine(source, lineFinder(source.text)(line)[0]);
}

function parse(text: string, locate: (offset: number) => Range, renderedBy?: string): Document {
  const spanOf = lineFinder(text);
  const rangeOfLine = (line: number): Range => {
    const [start, end] = spanOf(line);
    return locate(start + Math.max(0, text.slice(start, end).search(/\S/)));
  };
  try {
    const yaml = loadYaml(text);
    return {
      root: yaml.root,
      rangeOf: (mapping, key) => rangeOfLine((isDict(mapping) && yaml.lineOf(mapping, key)) || 1),
    };
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const problem = `${error.problem[0]!.toUpperCase()}${error.problem.slice(1).replace(/; split the text.*/, '')}.`;
    const shown = `\n\nLine ${error.line} of what ${renderedBy} wrote is:\n  ${text.slice(...spanOf(error.line)).slice(0, 200)}`;
    throw failure('invalid-yaml', 'Invalid YAML', renderedBy ? problem + shown : problem, rangeOfLine(error.line));
  }
}

export function documentOfFile(source: Source): Document {
  return parse(source.text, (offset) => restOfLine(source, offset));
}

/** For text or data that has no lines of its own, such as what a Python template returns. */
export function documentAt(range: Range, content: string | Dict, renderedBy: string): Document {
  return typeof content === 'string'
    ? parse(content, () => range, renderedBy)
    : { root: content, rangeOf: () => range };
}

export function documentOfRendering(template: Source, { text, offsets, writers }: Rendering): Document {
  const locate = (offset: number): Range => {
    let [low, high] = [0, offsets.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (offsets[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    const writer = writers[low];
    if (!writer) return restOfLine(template, 0);
    return restOfLine(writer.source, writer.kind === 'text' ? writer.start + offset - offsets[low]! : writer.start);
  };
  return parse(text, locate, template.name);
}

/** The mappings under a key that holds a list of them, or nothing. */
export function entriesOf(document: Document, key: string): Dict[] {
  const list = (document.root as Dict).get(key) ?? [];
  if (Array.isArray(list) && list.every(isDict)) return list as Dict[];
  return invalid(
    `Invalid ${key}`,
    `"${key}" must be a list of mappings, each starting with "- ".`,
    document.rangeOf(document.root, key),
  );
}

export function textAt(document: Document, entry: Dict, key: string): string {
  const value = entry.get(key);
  if (typeof value === 'string' && value !== '') return value;
  const detail =
    value === undefined
      ? `This entry needs a "${key}".`
      : `"${key}" must be text that is not empty. Put a number in quotes.`;
  return invalid(`Missing or invalid ${key}`, detail, document.rangeOf(entry, key));
}

/** The line of what lies at `path` below a mapping, or of its nearest parent that has one. */
export function rangeAt(document: Document, start: Dict, path: readonly (string | number)[]): Range {
  let nearest: [mapping: Dict, key: Py] = [start, 'name'];
  let value: Py | undefined = start;
  for (const step of path) {
    if (isDict(value) && value.has(step)) nearest = [value, step];
    if (Array.isArray(value)) value = value[Number(step)];
    else value = isDict(value) ? value.get(step) : undefined;
  }
  return document.rangeOf(...nearest);
}
