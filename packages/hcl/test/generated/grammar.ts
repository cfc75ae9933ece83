import { seededChoices } from './choices.ts';
import { CALLS } from './calls.ts';

const words = (text: string) => text.split(' ');
const quoted = (...texts: string[]) => texts.map((text) => `"${text}"`);

/** What the lab test defines as unknown, in both tools. */
export const UNKNOWN = 'local.unknown';
export const UNKNOWN_BOOL = `tobool(${UNKNOWN})`;
export const UNKNOWN_STRING = `tostring(${UNKNOWN})`;

const LEAVES: Record<string, string[]> = {
  string: quoted(
    '',
    'a',
    'b',
    'ab',
    'A b',
    '1',
    '0',
    '10',
    '-2.50',
    '1e3',
    'true',
    'a,b',
    'a/b/',
    ' x\\n',
    'é',
    'e\\u0301',
    '😀',
    '\\uff5e',
    'ß',
    '<\\"&\\\\',
    '\\t',
    'null',
    'a: [1]',
  ),
  number: words(
    '0 1 2 3 -1 -7 10 0.5 0.1 0.3 2.5 -1.5 1e3 1e-7 1e21 1e100 255 9007199254740991 9007199254740993 18446744073709551616 12345678901.5 3.14159',
  ),
  bool: words('true false'),
  sequence: [
    '[]',
    '["a", "b"]',
    '[1, 2]',
    '["b", 1, true]',
    'tolist(["a"])',
    'toset(["b", "a"])',
    'toset([10, 9])',
    '[[1], [2, 3]]',
    '[{ a = 1 }, { a = "x" }]',
    'tolist([{ a = 1, b = [2] }])',
    '[null]',
    'compact([])',
  ],
  mapping: [
    '{}',
    '{ a = 1 }',
    '{ a = "x", b = "y" }',
    '{ a = 1, b = "2" }',
    'tomap({ a = 1, c = 2 })',
    '{ a = { b = [1] } }',
    '{ a = null }',
    '{ 10 = 1, 9 = 2 }',
    'tomap({ b = ["a"] })',
  ],
  small: words('0 0 1 1 2 2 3 4 8 10 -1 -2 0.5 "1"'),
  natural: words('0 1 2 3 8 20 255'),
  key: quoted('a', 'a', 'b', 'c', '1', ''),
  name: words('a a a b b c'),
  digits: quoted('ff', '-10', '007', '1.', '.5', '1p3', '+1', '0x10', '1_0', ' 1', 'Inf', '1e', '-0'),
  verb: quoted(
    '%s',
    '%d',
    '%v',
    '%#v',
    '%q',
    '%t',
    '%f',
    '%.2f',
    '%e',
    '%g',
    '%x',
    '%b',
    '%o',
    '%5s',
    '%-5s|',
    '%05d',
    '%+d',
    '%.1s',
    '%8.3g',
    '%[1]v%[1]v',
    '%%',
    '%z',
  ),
  pattern: quoted('a', '.', '', '[a-z]+', '(a)(b)?', '(?P<n>.)', '\\\\d*', '^', '(', '\\\\s|,'),
  substitute: quoted('', 'x', '$1', '$0$0', '$n', '$$'),
  cidr: quoted('10.0.0.0/16', '10.1.2.3/24', '192.168.0.0/30', '128.0.0.0/1', 'fd00::/56', '10.0.0.1', '010.0.0.0/8'),
  time: quoted(
    '2024-02-29T23:59:59Z',
    '2001-01-02T03:04:05+05:30',
    '1999-12-31T12:00:00.5-08:00',
    '2023-02-29T00:00:00Z',
  ),
  duration: quoted('1h', '-1.5h', '90m10s', '0', '1d', '500ms'),
  layout: quoted('YYYY-MM-DD', 'EEE, DD MMM YY hh:mm ZZZ', "H'h'mm aa ZZZZZ", 'EEEE MMMM D Z', 'Q'),
};

const NULLS: Record<string, string[]> = {
  string: ['tostring(null)'],
  number: ['tonumber(null)'],
  bool: ['tobool(null)'],
  sequence: ['tolist(null)', '(true ? null : ["a"])', '(true ? null : toset([1]))'],
  mapping: ['tomap(null)', '(true ? null : { a = 1 })', '(true ? null : tomap({ a = "x" }))'],
};

const UNKNOWNS: Record<string, string[]> = {
  string: [UNKNOWN_STRING, `"a,\${${UNKNOWN}}"`],
  number: [`tonumber(${UNKNOWN})`, `(${UNKNOWN_BOOL} ? 1 : 3)`],
  bool: [UNKNOWN_BOOL],
  sequence: [`split(",", ${UNKNOWN_STRING})`, `toset(["a", ${UNKNOWN_STRING}])`, `(${UNKNOWN_BOOL} ? [1] : [2])`],
  mapping: [`(${UNKNOWN_BOOL} ? { a = 1 } : { a = 2 })`, `(${UNKNOWN_BOOL} ? { a = 1 } : {})`],
};

/** `@item` is a kind picked once for the whole form, and `@inner` an expression that may use `k` and `v`. */
const FORMS: Record<string, string[]> = {
  string: [
    '"${@primitive}${@primitive}"',
    '"a ${~@primitive~} b"',
    '"${@string}"',
    '"%{ if @bool }${@primitive}%{ else }no%{ endif }"',
    '"%{ if @bool ~} x %{~ endif }"',
    '"%{ for k, v in @collection }${@inner};%{ endfor }"',
  ],
  number: [
    ...words('+ - * / %').map((operator) => `(@number ${operator} @number)`),
    '(-@number)',
    '(@number + @number * @number)',
  ],
  bool: [
    ...words('< <= > >= ==').map((operator) => `(@number ${operator} @number)`),
    '(@item == @item)',
    '(@item != @item)',
    '(@any == null)',
    '(@bool && @bool)',
    '(@bool || @bool)',
    '(!@bool)',
    '(@bool || @bool && @bool)',
  ],
  sequence: [
    '[@item*]',
    '[@item, @item]',
    '[@any*]',
    'tolist([@item*])',
    'toset([@item, @item, @item])',
    '[for k, v in @collection : @inner]',
    '[for k, v in @collection : @inner if @inner != @primitive]',
    '[for v in @collection : v if @bool]',
    '(@any)[*]',
    '[@mapping*][*].@name',
    '(@sequence)[*].@name',
    '(@sequence).*.@name',
    '(@sequence)[*][@small]',
    '(@sequence)[*].@name[*]',
    '(@sequence).*.@name[0]',
  ],
  mapping: [
    '{ a = @item, b = @item }',
    '{ @name = @any, @name = @any }',
    '{ (@primitive) = @any }',
    'tomap({ a = @item, c = @item })',
    '{ for k, v in @collection : k => @inner }',
    '{ for k, v in @collection : @inner => k... }',
    '{ for k, v in @collection : @inner => v if @bool }',
  ],
  any: [
    '(@sequence)[@small]',
    '(@sequence)[@number]',
    '(@mapping)[@key]',
    '(@mapping)[@string]',
    '(@mapping).@name',
    '(@bool ? @any : @any)',
  ],
};

const SHARED_FORMS = [
  '(@bool ? @self : @self)',
  '(@bool ? @self : @self)',
  'try(@self, @self)',
  'sensitive(@self)',
  '[@self][0]',
];
const INNER = ['k', 'v', 'v', '[k, v]', '"${k}=${v}"', 'v.a', '(v + 1)', '(@bool ? v : @any)', '@primitive'];
const GROUPS: Record<string, string[]> = {
  primitive: words('string number bool'),
  collection: words('sequence mapping'),
  any: words('string number bool sequence sequence mapping mapping'),
};

/** Expressions that are mostly well typed, with nulls, unknowns, marks and wrong kinds mixed in. */
export function generateExpressions(seed: number, count: number): string[] {
  const { random, pick } = seededChoices(seed);
  let oddness = 1;

  function fill(form: string, self: string, depth: number): string {
    const item = pick(GROUPS.any!);
    return form.replace(/@([a-z]+)(\*?)/g, (_, name: string, repeat: string) => {
      const kind = name === 'self' ? self : name === 'item' ? item : name;
      const length = repeat ? pick([0, 1, 2, 2, 2, 3]) : 1;
      return Array.from({ length }, () => generate(kind, depth - 1)).join(', ');
    });
  }

  function generate(kind: string, depth: number): string {
    if (kind === 'name') return pick(LEAVES.name!);
    if (kind === 'inner') return fill(pick(INNER), kind, depth + 1);
    if (kind === 'numbers') return fill(pick(['[@number*]', 'toset([@number*])', '@sequence']), kind, depth + 1);
    if (kind === 'any' && depth > 0 && random() < 0.25) return fill(pick([...FORMS.any!, ...CALLS.any!]), kind, depth);
    if (GROUPS[kind]) return generate(pick(GROUPS[kind]), depth);
    const oddity = random() / oddness;
    if (oddity < 0.025) return pick(['null', ...(NULLS[kind] ?? [])]);
    if (oddity < 0.06) return pick([UNKNOWN, ...(UNKNOWNS[kind] ?? [])]);
    if (oddity < 0.085) return `sensitive(${generate(kind, depth - 1)})`;
    // A width or a count of any size could ask either tool for gigabytes.
    if (!FORMS[kind]) return pick(LEAVES[kind]!);
    if (oddity < 0.12) return generate('any', depth - 1);
    if (depth <= 0) return pick(LEAVES[kind]!);
    return fill(pick(pick([FORMS[kind], FORMS[kind], CALLS[kind]!, CALLS[kind]!, SHARED_FORMS])), kind, depth);
  }

  const expressions = new Set<string>();
  while (expressions.size < count) {
    oddness = pick([0.3, 1, 4]);
    expressions.add(generate('any', pick([1, 1, 2, 2, 3])));
  }
  return [...expressions];
}
