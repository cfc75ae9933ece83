// An object's labels are those configured, the provider's defaults, and any that others have added, which stay.
import { entriesOf, holdsUnknown, UNKNOWN, type Attributes } from './data.ts';
import type { Scope, Table } from './table.ts';

const ATTRIBUTION = 'goog-terraform-provisioned';

const namesOf = (table: Table): { managed: string; effective: string } =>
  table.labels === 'annotations'
    ? { managed: 'annotations', effective: 'effective_annotations' }
    : { managed: 'terraform_labels', effective: 'effective_labels' };

function sameEntries(left: unknown, right: ReadonlyMap<string, unknown>): boolean {
  const entries = entriesOf(left);
  return entries.length === right.size && entries.every(([key, value]) => right.get(key) === value);
}

export function planLabels(table: Table, { attributes, settings }: Scope, prior: Attributes | undefined): Attributes {
  if (!table.labels) return {};
  const { managed, effective } = namesOf(table);
  const configured = attributes[table.labels];
  // Annotations get neither the provider's defaults nor its attribution.
  const areLabels = table.labels !== 'annotations';
  if (holdsUnknown(configured) || (areLabels && holdsUnknown(settings.labels))) {
    return { [managed]: UNKNOWN, [effective]: UNKNOWN, [table.labels]: configured };
  }
  const all = new Map(entriesOf(prior?.[effective]));
  const wanted = new Map(areLabels ? entriesOf(settings.labels) : []);
  const attributed = settings.attribution === 'PROACTIVE' || (settings.attribution && (!prior || all.has(ATTRIBUTION)));
  if (attributed && areLabels && !table.unattributed) wanted.set(ATTRIBUTION, 'true');
  for (const [key, value] of entriesOf(configured)) if (value !== null) wanted.set(key, value);
  for (const [key] of entriesOf(prior?.[managed])) all.delete(key);
  for (const [key, value] of wanted) all.set(key, value);
  const planned = (name: string, entries: ReadonlyMap<string, unknown>): unknown =>
    prior && sameEntries(prior[name], entries) ? prior[name] : Object.fromEntries(entries);
  return { [managed]: planned(managed, wanted), [effective]: planned(effective, all), [table.labels]: configured };
}

/** Narrows what the API has to the keys that were managed before. */
export function readLabels(table: Table, found: Attributes, prior: Attributes): Attributes {
  if (!table.labels) return {};
  const { managed, effective } = namesOf(table);
  const among = (...sources: unknown[]): Attributes => {
    const keys = new Set(sources.flatMap(entriesOf).map(([key]) => key));
    return Object.fromEntries(entriesOf(found[effective]).filter(([key]) => keys.has(key)));
  };
  const configured = prior[table.labels] ?? null;
  return { [managed]: among(prior[managed], configured), [table.labels]: configured && among(configured) };
}
