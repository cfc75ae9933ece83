// Seeded configurations of terraform_data, and edits to them.
import fc from 'fast-check';

const resource = fc.record({
  present: fc.constantFrom(true, true, true, true, false),
  repetition: fc.constantFrom(
    '',
    '',
    '',
    'count = 1',
    'count = 2',
    'count = 3',
    'count = 0',
    'for_each = toset(["a"])',
    'for_each = toset(["a", "b"])',
  ),
  input: fc.constantFrom('"one"', '"two"', 'sensitive("one")', '{ k = 1 }', 'null'),
  trigger: fc.nat(2),
  /** How it depends on each earlier resource. */
  links: fc.array(fc.constantFrom('', '', '', 'input', 'trigger', 'depends_on', 'replace_triggered_by'), {
    minLength: 6,
    maxLength: 6,
  }),
  createBeforeDestroy: fc.constantFrom(false, false, false, true),
  ignored: fc.constantFrom('', '', '', '[input]', '[triggers_replace]', 'all'),
  renames: fc.nat(2),
});
type Resource = typeof resource extends fc.Arbitrary<infer T> ? T : never;

const SIZE = 6;
/** The resources from this index on are in a module. */
const FIRST_INNER = 4;

const step = fc.record({
  edits: fc.array(
    fc.record({
      index: fc.nat(SIZE - 1),
      field: fc.constantFrom<keyof Resource>(
        'present',
        'repetition',
        'input',
        'trigger',
        'trigger',
        'links',
        'createBeforeDestroy',
        'ignored',
        'renames',
      ),
      from: resource,
    }),
    { minLength: 1, maxLength: 4 },
  ),
  moduleRepetition: fc.constantFrom(
    undefined,
    undefined,
    undefined,
    '',
    'count = 1',
    'count = 2',
    'for_each = toset(["x", "y"])',
  ),
  flag: fc.constantFrom(
    '',
    '',
    '',
    '',
    '-target',
    '-exclude',
    '-destroy -target',
    '-destroy -exclude',
    '-refresh-only',
  ),
  subject: fc.nat(FIRST_INNER),
});

const sequence = fc.record({
  start: fc.array(resource, { minLength: SIZE, maxLength: SIZE }),
  steps: fc.array(step, { minLength: 4, maxLength: 4 }),
});

export interface Revision {
  readonly files: Record<string, string>;
  readonly flags: string[];
}

const nameOf = (index: number, renames: number) => `terraform_data.r${index}_${renames}`;

function render(resources: Resource[], index: number, first: number): string {
  const { present, repetition, input, trigger, links, createBeforeDestroy, ignored, renames } = resources[index];
  if (!present) return '';
  const linked = (kind: string) =>
    resources.flatMap((other, at) =>
      at >= first && at < index && other.present && links[at] === kind
        ? [{ ...other, name: nameOf(at, other.renames) }]
        : [],
    );
  const values = (kind: string, attribute: string) =>
    linked(kind).map(({ name, repetition: repeated }) =>
      repeated ? `[for each in ${name} : each.${attribute}]` : `${name}.${attribute}`,
    );
  const triggeredBy = linked('replace_triggered_by').filter((other) => other.repetition !== 'count = 0');
  const moves = Array.from(
    { length: renames },
    (_, at) => `moved {\nfrom = ${nameOf(index, at)}\nto = ${nameOf(index, at + 1)}\n}\n`,
  );
  return `resource "terraform_data" "r${index}_${renames}" {
${repetition}
input = [${[input, ...values('input', 'output'), ...(index === FIRST_INNER ? ['var.outer'] : [])].join(', ')}]
triggers_replace = [${[trigger, ...values('trigger', 'id')].join(', ')}]
depends_on = [${linked('depends_on')
    .map(({ name }) => name)
    .join(', ')}]
lifecycle {
create_before_destroy = ${createBeforeDestroy}
${ignored && `ignore_changes = ${ignored}`}
replace_triggered_by = [${triggeredBy.map(({ name }) => name).join(', ')}]
}
}
output "r${index}" {
value = ${nameOf(index, renames)}
sensitive = true
}
${moves.join('')}`;
}

function files(resources: Resource[], moduleRepetition: string): Record<string, string> {
  const blocks = resources.map((_, index) => render(resources, index, index < FIRST_INNER ? 0 : FIRST_INNER));
  const outer = resources[0].present ? `length(jsonencode(${nameOf(0, resources[0].renames)})) > 0` : 'true';
  return {
    'main.tf': `${blocks.slice(0, FIRST_INNER).join('')}module "m" {\nsource = "./m"\nouter = ${outer}\n${moduleRepetition}\n}\n`,
    'm/main.tf': `variable "outer" {}\n${blocks.slice(FIRST_INNER).join('')}`,
  };
}

/** A first apply, some edits, and a destroy. */
export function revisions(seed: number): Revision[] {
  const [{ start, steps }] = fc.sample(sequence, { seed, numRuns: 1, unbiased: true });
  let resources = start;
  let repetition = '';
  const edited = steps.map(({ edits, moduleRepetition, flag, subject }) => {
    for (const { index, field, from } of edits) {
      // A targeted plan must cover every move, which is another matter.
      if (field === 'renames' && flag !== '') continue;
      const value = field === 'renames' ? resources[index].renames + 1 : from[field];
      resources = resources.with(index, { ...resources[index], [field]: value });
    }
    repetition = moduleRepetition ?? repetition;
    const address = subject === FIRST_INNER ? 'module.m' : nameOf(subject, resources[subject].renames);
    const flags = flag
      .split(' ')
      .filter(Boolean)
      .map((word) => (/target|exclude/.test(word) ? `${word}=${address}` : word));
    return { files: files(resources, repetition), flags };
  });
  return [{ files: files(start, ''), flags: [] }, ...edited, { files: edited.at(-1)!.files, flags: ['-destroy'] }];
}
