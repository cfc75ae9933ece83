import { computed, defineResource, optional, optionalComputed, shape, type Results } from '@clusterkit/graph/provider';
import { formatTimestamp } from '@clusterkit/hcl/internal';
import { imported, triggers } from './triggers.ts';
import { nowText, parseAmounts, partFields, partsOf, rfc3339, shifted, timestampOf, type Unit } from './calendar.ts';

/** The order matters around the end of a month, and is the real provider's. */
const units = ['days', 'hours', 'minutes', 'months', 'seconds', 'years'] as const;
const offsetNames = units.map((unit) => `offset_${unit}` as const);

const amount = optional(shape.integer);
const schema = {
  ...partFields,
  triggers,
  id: computed(shape.string),
  rfc3339: computed(shape.string),
  base_rfc3339: optionalComputed(rfc3339),
  offset_years: amount,
  offset_months: amount,
  offset_days: amount,
  offset_hours: amount,
  offset_minutes: amount,
  offset_seconds: amount,
};

function offsetFrom(
  baseText: string,
  amounts: Partial<Record<`offset_${Unit}`, number | null>>,
): Results<typeof schema> {
  const base = timestampOf(baseText);
  const result = units.reduce((moment, unit) => shifted(moment, unit, amounts[`offset_${unit}`] ?? 0), base);
  return { ...partsOf(result), id: formatTimestamp(base), base_rfc3339: baseText, rfc3339: formatTimestamp(result) };
}

export const timeOffset = defineResource({
  residence: 'state',
  schema,
  atLeastOneOf: offsetNames,
  plan(draft): void {
    const { prior, inputs } = draft;
    if (!prior || !(draft.changed('base_rfc3339') || offsetNames.some((name) => draft.changed(name)))) return;
    if (inputs) draft.fill(offsetFrom(inputs.base_rfc3339 ?? prior.base_rfc3339, inputs));
    else draft.forget(['id', 'rfc3339', 'year', 'month', 'day', 'hour', 'minute', 'second', 'unix']);
  },
  create: (inputs) => offsetFrom(inputs.base_rfc3339 ?? nowText(), inputs),
  import(id) {
    const { base, amounts } = parseAmounts(id, 'offset', ['years', 'months', 'days', 'hours', 'minutes', 'seconds']);
    return { ...imported, ...amounts, ...offsetFrom(base, amounts) };
  },
});
