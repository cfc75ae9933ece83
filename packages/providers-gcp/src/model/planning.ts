// The plan of one resource: its fields, then its place, its labels and whatever its table adds.
import { pathTo, type Call, type PlannedObject, type PlanRequest } from '@clusterkit/graph/internal/provider';
import type { Settings } from '../settings.ts';
import { checkSlots } from './checking.ts';
import { decodeIntent, encodeIntent, newIntent } from './creating.ts';
import { attributesOf, isSameData, toValue, UNKNOWN, type Attributes } from './data.ts';
import { differsAt, planObject, replacedPaths } from './difference.ts';
import { planLabels } from './labels.ts';
import { fill, placeNames } from './place.ts';
import type { ResourceType } from './slot.ts';
import type { Scope } from './table.ts';

/** The project, region, zone or location of a new object, where its configuration leaves them to the provider. */
export function impliedPlaces({ slots, table }: ResourceType, scope: Scope, config: Attributes): Attributes {
  if (scope.settings.pending) return {};
  const implied = table.locate?.(config) ?? {};
  const open = slots.filter(
    ({ name, computed, field }) => placeNames.includes(name) && computed && !config[name] && !field?.sticky,
  );
  return Object.fromEntries(open.map(({ name }) => [name, implied[name] ?? fill(`{${name}}`, scope)]));
}

async function planAttributes(
  type: ResourceType,
  settings: Settings,
  prior: Attributes | undefined,
  config: Attributes,
): Promise<Attributes> {
  const { slots, table } = type;
  const scopeOf = (attributes: Attributes): Scope => ({ settings, attributes });
  let planned = planObject(slots, prior, config, scopeOf({ ...prior, ...config }));
  if (!prior) planned = { ...planned, ...impliedPlaces(type, scopeOf(planned), config) };
  // Labels that are left to a template are unknown, but none of them is this object's to manage.
  const own = table.inherits && !prior ? { labels: config['labels'] } : {};
  planned = { ...planned, ...planLabels(table, scopeOf({ ...planned, ...own }), prior) };
  return { ...planned, ...(await table.plan?.(scopeOf(planned), prior, config)) };
}

export async function planChange(
  type: ResourceType,
  settings: Settings,
  request: PlanRequest,
  call: Call,
): Promise<PlannedObject> {
  const { slots, table } = type;
  const { whollyKnown } = request.config;
  const config = attributesOf(request.config);
  const prior = request.prior.value.kind === 'null' ? undefined : attributesOf(request.prior.value);
  if (!whollyKnown) {
    // Validation let an unknown pass in what is not implemented, since it might have been null.
    const doubtful = slots.filter(({ field }) => !field || field.fields);
    checkSlots(doubtful, config, { owner: type.name, call, unknownIsSet: true });
  }
  const planned = await planAttributes(type, settings, prior, config);
  if (!prior)
    return { value: toValue(type.type, planned), private: encodeIntent(newIntent(table, config)), lenient: true };
  const broken = decodeIntent(request.prior.private).failed === true;
  if (!broken && isSameData(prior, planned)) return { ...request.prior, lenient: true };
  const stuck = table.unimplementedUpdates?.find((name) => differsAt(slots, name, prior, planned));
  const replaced = replacedPaths(slots, prior, planned);
  if (stuck && replaced.length === 0 && whollyKnown) {
    const remedy = "Taint the object to replace it, or make the change with Google's own provider.";
    throw new Error(`The built-in Google provider cannot change ${stuck} in place. ${remedy}`);
  }
  return {
    value: toValue(type.type, broken ? { ...planned, id: UNKNOWN } : planned),
    private: request.prior.private,
    requiresReplace: broken ? [pathTo('id')] : replaced,
    lenient: true,
  };
}
