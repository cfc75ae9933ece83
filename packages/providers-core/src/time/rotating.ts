import {
  computed,
  defineResource,
  optional,
  optionalComputed,
  pathTo,
  shape,
  type Inputs,
  type Results,
} from '@clusterkit/graph/provider';
import { formatTimestamp, type Value } from '@clusterkit/hcl/internal';
import { imported, triggers } from './triggers.ts';
import { isPast, nowText, parseAmounts, partFields, partsOf, rfc3339, shifted, timestampOf } from './calendar.ts';

/** They do not add up: the first that is set decides. */
const precedence = ['rfc3339', 'years', 'months', 'minutes', 'hours', 'days'] as const;
const rotationNames = precedence.map((unit) => `rotation_${unit}` as const);

const amount = optional(shape.range(1));
const schema = {
  ...partFields,
  triggers,
  id: computed(shape.string),
  rfc3339: optionalComputed(rfc3339, { replace: true }),
  rotation_rfc3339: optionalComputed(rfc3339, {
    replace: (prior: Value) => prior.kind === 'string' && isPast(prior.value),
  }),
  rotation_years: amount,
  rotation_months: amount,
  rotation_days: amount,
  rotation_hours: amount,
  rotation_minutes: amount,
};

function rotationFrom(baseText: string, inputs: Partial<Inputs<typeof schema>>): Results<typeof schema> {
  const base = timestampOf(baseText);
  const unit = precedence.find((candidate) => inputs[`rotation_${candidate}`]);
  if (unit === undefined) throw new Error('The rotation period must not be zero.');
  const due =
    unit === 'rfc3339' ? timestampOf(inputs.rotation_rfc3339!) : shifted(base, unit, inputs[`rotation_${unit}`]!);
  return { ...partsOf(due), id: formatTimestamp(base), rfc3339: baseText, rotation_rfc3339: formatTimestamp(due) };
}

export const timeRotating = defineResource({
  residence: 'state',
  schema,
  atLeastOneOf: rotationNames,
  validate(inputs, call): void {
    const [deciding, ...skipped] = rotationNames.filter((name) => inputs[name] !== null);
    for (const name of skipped) {
      const detail = `Rotation periods do not add up, and ${deciding} decides. Set only one.`;
      call.report({ severity: 'warning', summary: `Skipped ${name}`, detail, path: pathTo(name) });
    }
  },
  plan(draft): void {
    const { prior, inputs } = draft;
    if (!prior || !rotationNames.some((name) => draft.changed(name))) return;
    if (inputs) draft.fill(rotationFrom(prior.rfc3339, inputs));
    else draft.forget(['rotation_rfc3339', 'year', 'month', 'day', 'hour', 'minute', 'second', 'unix']);
  },
  create: (inputs) => rotationFrom(inputs.rfc3339 ?? nowText(), inputs),
  read: ({ rotation_rfc3339 }) => (rotation_rfc3339 && isPast(rotation_rfc3339) ? null : {}),
  import(id) {
    const [start = '', end, ...rest] = id.split(',');
    if (end && rest.length === 0) {
      return { ...imported, ...rotationFrom(formatTimestamp(timestampOf(start)), { rotation_rfc3339: end }) };
    }
    const { base, amounts } = parseAmounts(id, 'rotation', ['years', 'months', 'days', 'hours', 'minutes']);
    return { ...imported, ...amounts, ...rotationFrom(base, amounts) };
  },
});
