import fc from 'fast-check';
import {
  createScope,
  Diagnostics,
  fromNative,
  parseTree,
  position,
  quote,
  toNative,
  type Expression,
  type Source,
} from '../../src/index.ts';

export const source = (text: string): Source => ({ name: 'main.tf', text });

/** Runs a step that must report nothing. */
export function clean<Result>(step: (diagnostics: Diagnostics) => Result): Result {
  const diagnostics = new Diagnostics();
  const result = step(diagnostics);
  diagnostics.throwIfFailed();
  return result;
}

/** What a step reports, as `line:column summary`. */
export function mistakes(step: (diagnostics: Diagnostics) => unknown): string[] {
  const diagnostics = new Diagnostics();
  step(diagnostics);
  return diagnostics.items.map(({ range, summary }) => {
    if (!range) return summary;
    const { line, column } = position(range.source, range.start);
    return `${line}:${column} ${summary}`;
  });
}

const variables = { x: 'X', n: 2, yes: true, list: ['a', 'b'], rows: [{ ids: [1, 2] }, { ids: [3, 4] }] };
export const scope = createScope({
  variables: new Map(Object.entries(variables).map(([name, value]) => [name, fromNative(value)])),
});

export const valueOf = (expression: Expression) =>
  toNative(clean((diagnostics) => expression.evaluate(scope, diagnostics)));

/** A file's tree without positions. */
export function outline(text: string): string {
  const { body } = clean((diagnostics) => parseTree(source(text), diagnostics));
  return JSON.stringify(body, (key, value) =>
    /range/i.test(key) ? undefined : typeof value === 'bigint' ? String(value) : value,
  );
}

const joined = (...parts: (string | fc.Arbitrary<string>)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));
const several = (item: fc.Arbitrary<string>, separator: string) =>
  fc.array(item, { maxLength: 3 }).map((items) => items.join(separator));

const gap = fc.constantFrom('', '', ' ', '   ', '\t', ' /* c */ ');
const wideGap = fc.oneof(gap, fc.constantFrom('\n', '\n\t', ' # note\n'));
const name = fc.constantFrom('a', 'long_name', 'with-dash', 'größe', 'in');

export const awkwardText = fc.string({
  unit: fc.constantFrom('a', ' ', '$', '%', '{', '}', '~', '"', '\\', '\n', '\r', '\t', '\0', 'é', '😀', '\ufeff'),
  maxLength: 8,
});

/** Valid expressions of every form, spaced at random. */
export const { expression: expressionText } = fc.letrec<{ expression: string; term: string }>((tie) => ({
  term: fc.oneof(
    { maxDepth: 3, depthIdentifier: 'code' },
    fc.oneof(name, fc.constantFrom('1', '2.5', '1e3', 'true', 'null', 'a.0', 'a.*.b'), awkwardText.map(quote)),
    joined('(', wideGap, tie('expression'), wideGap, ')', fc.constantFrom('', '.a', '[0]', '[*].a', '[a]')),
    joined('[', several(joined(wideGap, tie('expression'), wideGap), ','), ']'),
    joined('{', several(joined(wideGap, name, gap, fc.constantFrom('=', ':'), gap, tie('expression')), ',\n'), '}'),
    joined(fc.constantFrom('f', 'a::b::c'), gap, '(', wideGap, tie('expression'), fc.constantFrom('', ' ...'), ')'),
    joined('[', wideGap, 'for k,v in ', tie('term'), ' :', wideGap, tie('term'), ' if ', tie('term'), ']'),
    joined('{', gap, 'for v in ', tie('term'), ' : v', gap, '=>', wideGap, tie('term'), ' ...', wideGap, '}'),
    joined('"a ${', fc.constantFrom('', '~'), gap, tie('expression'), gap, '}%{if a ~} b%{', gap, 'endif}"'),
    joined('(<<', fc.constantFrom('', '-'), 'EOT\n   text ${', gap, tie('expression'), '}\n  more\n  EOT\n', gap, ')'),
  ),
  expression: fc.oneof(
    { maxDepth: 3, depthIdentifier: 'code' },
    tie('term'),
    joined(fc.constantFrom('-', '!'), gap, tie('term')),
    joined(tie('term'), ' ', fc.constantFrom('+', '-', '*', '%', '==', '<=', '&&', '||'), gap, tie('expression')),
    joined(tie('term'), gap, '?', gap, tie('expression'), gap, ':', gap, tie('expression')),
  ),
}));

const lineEnd = fc.constantFrom('\n', '\n', '\n\n', '\r\n', '  # note\n', '// note\n');

/** Valid files. No block is named like an attribute. */
export const { body: fileText } = fc.letrec<{ body: string; block: string }>((tie) => ({
  body: joined(
    fc
      .uniqueArray(fc.tuple(name, gap, joined('=', gap, expressionText, lineEnd), gap), { selector: ([key]) => key })
      .map((lines) => lines.map(([key, space, rest, indent]) => indent + key + space + rest).join('')),
    several(tie('block'), ''),
  ),
  block: fc.oneof(
    { maxDepth: 2 },
    joined(gap, 'single', gap, '{', gap, fc.constantFrom('', 'a=1'), gap, '}', lineEnd),
    joined(gap, 'block ', fc.constantFrom('bare', '"quoted"', '"é\\n"'), gap, '{', lineEnd, tie('body'), gap, '}\n'),
  ),
}));

const FRAGMENTS = ['"', '${', '%{', '~}', '}', '{', '(', ')', '[', ']', '<<E\n', '\nE\n', '\\', '\n', '\r', '/*', '#'];

/** Text with a few pieces cut out or put in. */
export const damaged = (texts: fc.Arbitrary<string>) =>
  fc
    .tuple(texts, fc.array(fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom('', ...FRAGMENTS)), { maxLength: 3 }))
    .map(([text, changes]) =>
      changes.reduce((current, [place, cut, added]) => {
        const at = place % (current.length + 1);
        return current.slice(0, at) + added + current.slice(at + cut);
      }, text),
    );
