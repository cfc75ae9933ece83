import fc from 'fast-check';

export const context = `{"s": "Ab-cd ef", "n": 7, "f": 2.5, "l": [3, 1, 2], "w": ["b", "A", "c"], "e": [], "z": null,
  "d": {"k": "v", "b": true, "items": 1}, "rows": [{"id": 2, "on": true}, {"id": 1, "on": false}]}`;

export const imports = {
  lib: '{% set base = 10 %}{% set _hidden = 1 %}{% macro tag(a, b=base) %}<{{ a }}|{{ b }}{{ n }}>{% endmacro %}',
  part: '[{{ x }}{{ n }}]\n',
  base: 'a{% block one %}b{{ n }}{% endblock %}c{% block two %}d{% endblock %}',
};

/** In a form, each capital letter after `$` stands for a piece of the kind with that letter. */
const forms = {
  I: [
    ['0', '1', '2', '-3', 'n', '10'],
    '($I + $I)',
    '($I * $I)',
    '($I // $I)',
    '($I % $I)',
    '$I - $I * $I',
    '($I) ** 2',
    '$S|length',
    '$L|length',
    '$S.find($S)',
    '$S.rfind($S)',
    '$S.count($S)',
    '$F|int',
    '$S|int',
    '$S|int(4, 16)',
    '$I|abs',
    'l|sum',
    'l|max',
    '$S|wordcount',
  ],
  F: [
    ['f', '0.125', '1e16', '1.0', '-0.5', '2.675', '1e-5'],
    '($I / $I)',
    '($F * $I)',
    '($F + $F)',
    '($F // $F)',
    '($F % $F)',
    '$F|round',
    '$F|round(2)',
    '$F|round(1, "ceil")',
    '$S|float',
    '$I|float',
  ],
  S: [
    ['s', '"a"', "''", '"it\'s"', '" a b  c "', '"12"', '"3.7"', '"x\\ny\\n\\nz"', '"é😀\\t"', '"-"', 'd.k'],
    '($S + $S)',
    '($A ~ $A)',
    '($S * $I)',
    '$S[$I:]',
    '$S[:$I]',
    '$S[::-1]',
    '$S[$I:$I:$I]',
    '$A|string',
    '$S|upper',
    '$S|title',
    '$S.title()',
    '$S|capitalize',
    '$S|trim',
    '$S.strip($S)',
    '$S.lstrip()',
    '$S|replace($S, $S)',
    '$S.replace($S, $S, 1)',
    '$L|join($S)',
    '$S.join(w)',
    '$S|indent($I)',
    '$S|indent(2, true, true)',
    '$S|center($I)',
    '$S.zfill($I)',
    '$S.rjust($I, "*")',
    '$S|truncate(5, leeway=0)',
    '$S|urlencode',
    '("%s:%5r" % ($A, $S))',
    '("%03d|%-4x|" % ($I, $I))',
    '("%.2f %+d" % ($F, $F))',
    '"%s"|format($A)',
    '"{}-{k!r}".format($A, k=$S)',
    '"{:>5}|{:04d}|{:.1f}".format($S, $I, $F)',
    '$A|tojson|string|replace("", "", 0)|list|join',
  ],
  L: [
    ['l', 'w', 'e', 'rows'],
    '[$A, $A]',
    '($L + $L)',
    '$L[$I:]',
    '$L[$I::$I]',
    '$S.split()',
    '$S.split($S)',
    '$S.rsplit($S, 1)',
    '$S.split(none, 1)',
    '$S.splitlines()',
    '$S|list',
    '$L|sort',
    '$L|sort(reverse=true)',
    '$L|reverse|list',
    '$L|unique|list',
    '$L|select|list',
    '$L|reject("string")|list',
    '$L|map("string")|list',
    '$L|batch(2, 0)|list',
    'range($I)|list',
    'range($I, $I, $I)|list',
    'd|dictsort',
    'd.values()|list',
    'rows|sort(attribute="id")',
    'rows|selectattr("on")|map(attribute="id")|list',
  ],
  B: [
    ['true', 'False', 'd.b'],
    '($A == $A)',
    '($A < $A)',
    '($I <= $I < $F)',
    '($A in $L)',
    '($S not in $S)',
    '($S in d)',
    '(not $A)',
    '($A is defined)',
    '($A is string)',
    '($A is not number)',
    '($A is sequence)',
    '($A is mapping)',
    '($A is iterable)',
    '($I is odd)',
    '($I is divisibleby 3)',
    '$S.startswith($S)',
    '$S.isdigit()',
  ],
  A: [
    ['z', 'nothing', 'd', 'x', 'd["items"]', 'd.none', '()'],
    '$I',
    '$F',
    '$S',
    '$L',
    '$B',
    '$I',
    '$S',
    '($A, $A)',
    '($A,)',
    '{"a": $A, 2: {"b": $A}}',
    '($A or $A)',
    '($A and $A)',
    '($A if $A else $A)',
    '($A if $A)',
    '$A|default($A)',
    '$A|d($A, true)',
    '$L[$I]',
    '$S[$I]',
    '$L|first',
    '$L|min',
    'd.get($S, $A)',
    '($A + $A)',
    '$S.partition($S)',
    'd.items()|list',
    'dict(a=$A)',
  ],
  T: [
    [
      'text',
      '  \n  ',
      '\n',
      '{{ x }}',
      '{# note #}',
      ' {#- note -#} ',
      ' {%- raw %} {{ a }} {% endraw -%} ',
      '{ } %}',
      '{% include "part" %}',
    ],
    '{{ $A }}',
    '{{ $S }}',
    '{{ $L }}',
    '{{ $F }}',
    ' {{- $A -}} ',
    '$T$T',
    '{% set x = $A %}$T',
    '{% set x, y = $L %}{{ y }}',
    '{% if $A %}$T{% elif $B -%}\n $T {%- else %}$T{% endif %}',
    '{% for x in $L %}$T{{ loop.index }}{{ loop.last }}{{ loop.previtem }}{% else %}$T{% endfor %}{{ x }}',
    '{% for k, v in d.items() if $B %}{{ k }}={{ v }}{{ loop.length }}{{ loop.cycle(1, 2) }}{% endfor %}',
    '{% set x %}$T{% endset %}{{ [x] }}',
    '{% filter upper %}$T{% endfilter %}',
    '{% with x = $A %}$T{% endwith %}',
    '{% macro m(x, y=$A) %}$T{{ y }}{{ varargs }}{% endmacro %}{{ m($A) }}{{ m(1, 2, 3) }}',
    '{% set ns = namespace(v=0) %}{% for i in $L %}{% set ns.v = ns.v + 1 %}{% endfor %}{{ ns.v }}',
    '{% set a = [] %}{% for i in $L %}{% if a.append(i) %}{% endif %}{% endfor %}{{ a }}',
    '{% import "lib" as lib %}{{ lib.tag($A) }}{{ lib._hidden }}',
    '{% from "lib" import tag as t with context %}{{ t(b=$A) }}',
  ],
} as const;

type Kind = keyof typeof forms;

function piece(kind: Kind, depth: number, choose: (count: number) => number): string {
  const [leaves, ...branches] = forms[kind];
  if (depth === 0 || choose(6) === 0) return leaves[choose(leaves.length)]!;
  const form = branches[choose(branches.length)]!;
  return form.replace(/\$([A-Z])(?=(.?))/g, (_, inner: Kind, next: string) => {
    const text = piece(inner, depth - 1, choose);
    return inner !== 'T' && /[.[|]/.test(next) ? `(${text})` : text;
  });
}

export function generatedTemplates(seed: number, count: number): string[] {
  return fc
    .sample(fc.array(fc.noBias(fc.nat(9999)), { minLength: 97, maxLength: 97 }), { seed, numRuns: count })
    .map((choices) => {
      let used = 0;
      // Jinja2 decides at compile time which scope owns a name, so x is given one before any use.
      return `{% set x = "top" %}${piece('T', 4, (options) => choices[used++ % choices.length]! % options)}`;
    });
}

export function generatedScalars(seed: number, count: number): string[] {
  const unit = fc.constantFrom(...'00112789:._-+ebx~'.split(''), 'yes', 'No', 'null', 'y', '.inf', ':30', 'e+');
  return fc.sample(fc.string({ unit, minLength: 1, maxLength: 5 }), { seed, numRuns: count });
}
