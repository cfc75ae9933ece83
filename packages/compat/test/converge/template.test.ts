import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TemplateError } from '../../src/converge/template/datum.ts';
import { pureFunctions } from '../../src/converge/template/functions.ts';
import { parseTemplate } from '../../src/converge/template/parser.ts';
import { renderTemplate } from '../../src/converge/template/render.ts';

const runs = (usual: number) => ({ seed: 5, numRuns: usual * Number(process.env.FUZZ_FACTOR ?? 1) });

const functions = pureFunctions().set(
  'sample',
  () =>
    new Map<string, bigint | string[]>([
      ['b', 2n],
      ['a', ['x', 'y']],
    ]),
);
const parse = (text: string) => parseTemplate(text, new Set(functions.keys()));
const render = (text: string) => renderTemplate(parse(text), functions);

test.each([
  ['a \n{{- 1 -}}\n b {{-3}} {{/* }} */}}c {{- /* x */ -}} d', 'a1b -3 cd'],
  ['{{"a}}\\n"}}{{`\\n`}}{{\'a\'}} {{0x10}} {{1.0}} {{1e6}} {{.5}}', 'a}}\n\\n97 16 1 1e+06 0.5'],
  ['{{if 0}}a{{else if ""}}b{{else}}c{{end}}', 'c'],
  ['{{with $x := "a"}}{{.}}{{$x}}{{end}}{{with 0}}{{else}}none{{end}}', 'aanone'],
  ['{{range $k, $v := sample}}{{$k}}={{$v}};{{end}}', 'a=[x y];b=2;'],
  ['{{range $v := sample.a}}{{$v}}{{.}}{{end}}{{range sample.c}}{{else}}!{{end}}', 'xxyy!'],
  ['{{$x := 1}}{{if 1}}{{$x := 2}}{{$x}}{{end}}{{$x}}', '21'],
  ['{{sample}} {{sample.c}} {{(sample).b}} {{index sample "a" 1}} {{len "é"}}', 'map[a:[x y] b:2] <no value> 2 y 2'],
  ['{{and 1 0 2}} {{or 0 "" "x"}} {{not ""}} {{eq 1 2 1}} {{lt "a" "b"}} {{ge 1.5 2.5}}', '0 x true true true false'],
  ['{{print 1 2 "a" 3}}|{{println "a" 1}}', '1 2a3|a 1\n'],
  ['{{printf "%05d|%-3s|%q|%X|%.2f|%v|%%|%+d" -42 "a" "b" 255 1.5 true 1}}', '-0042|a  |"b"|FF|1.50|true|%|+1'],
  ['{{printf "%d %s" "a"}}|{{printf "" 1}}', '%!d(string=a) %!s(MISSING)|%!(EXTRA int=1)'],
  ['{{html "<a&\'>"}} {{urlquery "a b/é"}} {{js "it\'s"}}', "&lt;a&amp;&#39;&gt; a+b%2F%C3%A9 it\\'s"],
  ['{{define "t"}}<{{.}}>{{end}}{{template "t" 1}}{{block "u" 2}}{{$}}{{end}}', '<1>2'],
  [
    '{{"a,b" | split "," | join "-"}} {{"a" | join "-"}} {{sample | jsonify}} {{jsonify "<"}}',
    'a-b a {"a":["x","y"],"b":2} "\\u003c"',
  ],
])('%j', (text, expected) => expect(render(text)).toBe(expected));

test.each([
  ['{{1', 'no closing }}'],
  ['{{}}', 'value is missing'],
  ['{{splat}}', 'Did you mean "split"'],
  ['{{if 1}}', 'has no {{end}}'],
  ['{{end}}', 'belongs to no'],
  ['{{if 1}}{{$x := 1}}{{end}}{{$x}}', '$x is not declared'],
  ['{{1 2}}', 'Only a function'],
  ['{{(1}}', 'not closed'],
  ['{{eq 1 "1"}}', 'cannot compare int with string'],
  ['{{range "a"}}{{end}}', 'needs a list or a map'],
  ['{{index sample.a 2}}', 'from 0 to below 2'],
  ['{{printf "%U" 1}}', 'not supported'],
  ['{{define "t"}}{{template "t"}}{{end}}{{template "t"}}', 'nests more than'],
  [`{{${'('.repeat(50_000)}}}`, 'nests more than'],
  [`${'{{range split "" "0123456789"}}'.repeat(9)}${'{{end}}'.repeat(9)}`, 'steps'],
  [`{{$x := "ab"}}${'{{$x := print $x $x}}'.repeat(40)}`, 'characters'],
])('mistake %#', (text, message) => expect(() => render(text)).toThrow(message));

test('a call tells its constant subject, given directly or by pipe', () => {
  const { calls } = parse('{{len "a"}}{{"b" | len}}{{len ("c")}}{{len sample}}');
  expect(calls.filter(({ name }) => name === 'len').map(({ subject }) => subject)).toEqual(['a', 'b', 'c', undefined]);
});

test('text passes through constants, variables, split and join, and JSON', () => {
  const property = fc.property(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: 'binary', maxLength: 2 }),
    (text, separator) => {
      const [a, b] = [JSON.stringify(text), JSON.stringify(separator)];
      expect(render(`{{$x := ${a}}}{{$x | split ${b} | join ${b}}}`)).toBe(text);
      expect(JSON.parse(render(`{{jsonify ${a}}}`))).toBe(text);
    },
  );
  fc.assert(property, runs(300));
});

test('any text is rendered, or refused as a template error', () => {
  const words =
    '}}{{ }}{{ -}} {{- if else end range with define template block $x $ := , | ( ) . .a " ` \' /* */ 1 -1 1.5 nil true "%d%s" "a" \\ é';
  const fragment = fc.constantFrom(...words.split(' '), ...functions.keys());
  const property = fc.property(
    fc.array(fc.tuple(fragment, fc.constantFrom(' ', ' ', '')), { maxLength: 8 }),
    (fragments) => {
      try {
        expect(render(`<{{${fragments.flat().join('')}}}`)).toMatch(/^</);
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
      }
    },
  );
  fc.assert(property, runs(5000));
});
