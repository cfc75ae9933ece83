import { UNKNOWN, UNKNOWN_BOOL, UNKNOWN_STRING } from './grammar.ts';

const FAILING = '[][0]';
const UNKNOWN_NUMBER = `tonumber(${UNKNOWN})`;
const andSensitive = (operands: string[]) => operands.flatMap((operand) => [operand, `sensitive(${operand})`]);

const OPERANDS = andSensitive([
  '1',
  '"a"',
  'true',
  'false',
  'null',
  'tobool(null)',
  '[1]',
  '{ a = 1 }',
  'tomap({ a = 1 })',
  'tolist([1])',
  'toset([1])',
  '[{ a = 1 }]',
  UNKNOWN,
  UNKNOWN_BOOL,
  UNKNOWN_STRING,
  UNKNOWN_NUMBER,
  ...['[1] : [2]', '[1] : []', '{ a = 1 } : { a = 2 }', '{ a = 1 } : {}'].map(
    (results) => `(${UNKNOWN_BOOL} ? ${results})`,
  ),
]).concat(FAILING);

const CONSTRUCTS = [
  '!@',
  '-@',
  '@ + 1',
  '@ < 1',
  '@ == null',
  '[@, "a"] == [1, "a"]',
  '@.a',
  '@[*]',
  '@[*].a',
  '{ @ = 1 }',
  '[for v in @ : v]',
  '{ for k, v in @ : k => v }',
  '[for v in [1] : v if @]',
  '[for v in [] : v if @]',
  `[for v in (${UNKNOWN_BOOL} ? [1] : []) : v if @]`,
  '{ for v in [1] : @ => v }',
  '{ for v in [1] : v => v if @ }',
  '"a${@}"',
  '"%{ for v in @ }a%{ endfor }"',
  '"%{ for v in [1] }${@}%{ endfor }"',
  '"%{ if @ }a%{ endif }"',
  'try(@, 1)',
  'try(@...)',
  'can(@)',
  'max(@...)',
  'tolist([@, "a"])',
  '@ ? 1 : 2',
  'true ? 1 : @',
  'false ? null : @',
  `${UNKNOWN_BOOL} ? null : @`,
  `${UNKNOWN_BOOL} ? @ : @`,
  'true ? { a = @, b = 1 } : { a = @, b = "1" }',
  'true ? [@] : []',
  'true ? { a = @ } : {}',
  'true ? tolist(["a"]) : [@, 1]',
  'true ? { a = @, b = 1 } : tomap({ a = "a" })',
  ...andSensitive(['0', '"a"', UNKNOWN, UNKNOWN_STRING, UNKNOWN_NUMBER]).map((key) => `@[${key}]`),
];

const TRUTHS = [...andSensitive(['true', 'false', UNKNOWN_BOOL]), 'null', '"x"', UNKNOWN, FAILING, '(1 + null > 1)'];

/** Each construct with each kind of operand: the corners that random expressions seldom reach. */
export function crossOperands(): string[] {
  return [
    ...CONSTRUCTS.flatMap((construct) => OPERANDS.map((operand) => construct.replaceAll('@', `(${operand})`))),
    ...TRUTHS.flatMap((left) => TRUTHS.flatMap((right) => [`${left} && ${right}`, `${left} || ${right}`])),
  ];
}
