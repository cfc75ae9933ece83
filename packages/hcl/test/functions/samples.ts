// Seeded calls of the functions that have a small language of their own.
import fc from 'fast-check';
import { fromNative, quote, valueToHcl } from '../../src/index.ts';

const pick = (words: string, separator: string | RegExp = ' ') => fc.constantFrom(...words.split(separator));
const joined = (piece: fc.Arbitrary<string>, maxLength: number) =>
  fc.array(piece, { maxLength, size: 'max' }).map((pieces) => pieces.join(''));
const concatenated = (...pieces: fc.Arbitrary<string>[]) => fc.tuple(...pieces).map((parts) => parts.join(''));
const call = (name: string, ...args: fc.Arbitrary<string>[]) =>
  fc.tuple(...args).map((parts) => `${name}(${parts.join(', ')})`);
const integer = (min: number, max: number) => fc.integer({ min, max }).map(String);
const optional = (piece: fc.Arbitrary<string>) => fc.oneof(fc.constant(''), piece);

const oddCharacter = pick('\t|\r|\u0001|\u0085|\u00a0|\u2028|\ufeff|é|😀|"|\\|#|: |- |\'|  |\n\n| \n|\n ', '|');
const prose = joined(
  fc.oneof({ weight: 30, arbitrary: pick('word |another |x|a-rather-long-word ', '|') }, pick('\n'), oddCharacter),
  30,
);
const yamlText = fc.oneof(prose, joined(oddCharacter, 3), pick('a b c'));
const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(yamlText, yamlText, fc.constantFrom(null, true, 1, -2.5)),
    fc.array(tie('data'), { maxLength: 3 }),
    fc.array(fc.tuple(yamlText, tie('data')), { maxLength: 3 }).map((entries) => new Map(entries)),
  ),
}));
const dataCode = data.map(
  (each) =>
    `yamlencode(${valueToHcl(fromNative(each))
      .replace(/(?<!\{)\n */g, ', ')
      .replace(/\n */g, '')})`,
);

const yamlScalar = concatenated(
  fc.oneof(
    { weight: 3, arbitrary: fc.constant('') },
    pick('!!str |!!int |!!float |!!bool |!!null |!!binary |!!timestamp |!x ', '|'),
  ),
  fc
    .tuple(
      pick('@ @ @ @ "@" \'@\' |-\n\u0020@', / (?!@$)/),
      pick(
        'y n On oFF ~ null true tRUE 1 -0 +1 010 0o17 0x1F -0x1 0b11 1_000 1e3 1. .5 -.5 .5p1 .inf .nan 1:30 << aGk= ' +
          '0xFFFFFFFFFFFFFFFFF 2001-02-03 2001-2-3 2001-02-30 2001-02-03T04:05:06Z 2001-02-03t4:5:6.7-08:00 ' +
          '2001-02-03T04:05:06 1.2.3 12345678901234567890123 inf',
      ),
    )
    .map(([style, text]) => style.replace('@', text)),
);

const yamlLine = concatenated(
  pick('||| |  |  |    ', '|'),
  pick('a: ¦b: ¦c:¦- ¦- ¦- d: ¦¦¦"e f": ¦? g¦: ¦<<: ¦# ', '¦'),
  fc.oneof(
    { weight: 5, arbitrary: pick("¦¦x¦1¦y z¦|¦>¦|+¦>-¦|2¦\"q\"¦'r''s'¦[1, 2]¦{k: v}¦&n¦&n {m: 1}¦*n¦t # u", '¦') },
    joined(pick('[¦]¦{¦}¦,¦, ¦:¦: ¦?¦-¦"¦\'¦\\¦\\n¦\\x41¦#¦ ¦\t¦\n¦x¦!!str ¦é¦\u2028¦---', '¦'), 5),
  ),
);
const yamlDocument = concatenated(
  pick('|||---\n|--- ', '|'),
  fc.array(yamlLine, { minLength: 1, maxLength: 5 }).map((lines) => lines.join('\n')),
  pick('|\n|\n|\n\n|\r\n|\n...\n', '|'),
);

const number = pick(
  '0 1 -1 7 255 -42 0.5 1.5 2.5 -0.05 0.00001234 123456 1234567 1e21 999.9996 (1/3) (1/0) "12" true null',
);
const verb = concatenated(
  pick('%'),
  joined(pick('-|+|0|#| ', '|'), 2),
  optional(pick('1 5 12')),
  optional(pick('. .0 .1 .3 .10')),
  pick('v v s q t d d b o x X e E f f g g G'),
);

const anyPattern = joined(
  pick('a b . é 😀 * + ? *? | ^ $ \\b \\d \\w \\s (a) (b)? (?P<n>a*) (?:ab) [^a] \\pL (?i) (?m) (?s) {2} [[:alpha:]]'),
  4,
);
// Only OpenTofu lets two groups share a name.
const pattern = anyPattern.filter((text) => text.split('<n>').length < 3);
const subject = joined(pick('a|b|A|ab| |\n|é|😀|1', '|'), 6).map(quote);

const v4 = fc.ipV4();
const v6 = fc.oneof(fc.ipV6(), pick(':: ::1 fd00:: 1:0:0:2:0:0:0:3 ::ffff:1.2.3.4 1::2::3 00001:: 1:2:3:4:5:6:7::'));
const network = fc
  .oneof(
    concatenated(fc.oneof(v4, pick('010.0.0.0 255.255.255.0 0.0.0.0 1.2.3 256.0.0.0')), pick('/'), integer(0, 33)),
    concatenated(v6, pick('/'), pick('0 1 48 56 064 96 100 120 127 128 129')),
  )
  .map(quote);

const time = concatenated(
  pick('0001 1969 2000 2023 2024 9999'),
  pick('-01-01 -02-28 -02-29 -12-31 -07-04 -11-09'),
  pick('T00:00:00 T12:30:09 T23:59:59 T09:05:01 T13:00:00 T9:05:01 T23:59:60'),
  pick('||||.5|.9999999999|,5', '|'),
  pick('Z Z +00:00 -00:00 +05:30 -08:00 -00:30 +24:00'),
).map(quote);
const duration = concatenated(
  pick('||-|+', '|'),
  joined(pick('1h 1.5h 90m .5s 1.s 999ms 1µs 0 1d 2562047h 1ns'), 3),
).map(quote);
const layout = joined(
  pick("YYYY YY Y M MM MMM MMMM D DD EEE EEEE h hh H HH AA aa m mm s ss Z ZZZ ZZZZ ZZZZZ ' '' 'at' - - : : / é"),
  4,
);

const letters = joined(
  pick('a|B|ß|ǆ|İ|ı|ᾀ|ᾳ|ŉ|ა|Σ|ς|_|-|1| |\u00a0|\u0085|\ufeff|\r\n|\n|é|x\u0301|👨‍👩‍👧|🇫🇷|क्षि|각|’', '|'),
  6,
).map(quote);
const real = fc.oneof(
  integer(-20, 1000),
  fc.integer({ min: 1, max: 1e6 }).map((n) => String(n / 1000)),
);
const csv = joined(pick('a|b|,|,|\n|\n|\r\n|\r|"|"c"|"d\n""e"| ', '|'), 9).map(quote);
const path = joined(pick('a b . .. / / //'), 6).map(quote);

export const SAMPLES: Record<string, fc.Arbitrary<string>> = {
  yamlencode: dataCode,
  'YAML round trips': dataCode.map((code) => `yamldecode(${code})`),
  'YAML scalars': call(
    'yamldecode',
    fc
      .oneof(
        yamlScalar,
        yamlScalar.map((text) => `${text}: v`),
      )
      .map(quote),
  ),
  'YAML documents': call('yamldecode', yamlDocument.map(quote)),
  format: call('format', verb.map(quote), fc.oneof(number, number, number, pick('"héllo" "<&>" [1,"a"] {a=1}'))),
  'regular expressions': fc.oneof(
    call('regex', pattern.map(quote), subject),
    call('regexall', pattern.map(quote), subject),
    call(
      'replace',
      subject,
      pattern.map((text) => quote(`/${text}/`)),
      joined(pick('- $ $$ $0 $1 ${1} $n ${n} $01 ${ x'), 3).map(quote),
    ),
  ),
  networks: fc.oneof(
    call('cidrhost', network, integer(-300, 300)),
    call('cidrnetmask', network),
    call('cidrsubnet', network, integer(0, 40), integer(0, 9)),
    // OpenTofu fails on a network that starts at address zero.
    call(
      'cidrsubnets',
      pick('"10.1.2.0/23" "255.255.255.0/24" "192.168.7.9/30" "fd00::/56" "fd00::/120"'),
      integer(0, 9),
      integer(1, 4),
      integer(1, 33),
    ),
    call('cidrcontains', network, fc.oneof(network, v4.map(quote), v6.map(quote))),
  ),
  dates: fc.oneof(
    call('formatdate', layout.map(quote), time),
    call('timeadd', time, duration),
    call('timecmp', time, time),
  ),
  letters: fc.oneof(
    ...['upper', 'lower', 'title', 'strrev', 'length', 'trimspace', 'chomp', 'urlencode'].map((name) =>
      call(name, letters),
    ),
    call('substr', letters, integer(-8, 8), integer(-1, 4)),
  ),
  'log and pow': fc.oneof(
    call('log', real, real),
    call('pow', real, fc.oneof(integer(-40, 40), pick('0.5 -0.5 0.3 1.7 (1/3) -2.25 0.001'))),
  ),
  csvdecode: call('csvdecode', csv),
  paths: fc.oneof(call('basename', path), call('dirname', path)),
};
