// What a provider is offered as a starting point for its plan.
import {
  identical,
  isMapping,
  isSequence,
  nullValue,
  orderedObject,
  tupleValue,
  unknownValue,
  valueKey,
  withMarks,
} from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import type { AttributeSchema, BlockSchema } from '../provider/schema.ts';
import { impliedType } from './implied-type.ts';
import { groupBy } from '../grouping.ts';
import { elementAt, elementsOf, holdsOne, mapElements, memberOf, nestedOf, type Nested } from './nesting.ts';

/** Whether a nested value holds something that only a configuration can have set. */
function wasConfigured(nested: Nested, value: Value): boolean {
  const objects = holdsOne(nested) ? [value] : elementsOf(value).map(([, element]) => element);
  return objects.some((object) =>
    elementsOf(object).some(([name, member]) => {
      const attribute = nested.block.attributes.get(String(name));
      if (!attribute || member.kind === 'null') return false;
      return !attribute.computed || (attribute.nested !== undefined && wasConfigured(attribute.nested, member));
    }),
  );
}

/** Whether `prior` is what `config` would be once its computed attributes were filled in. */
function couldBecome(block: BlockSchema, config: Value, prior: Value): boolean {
  if (!isMapping(config) || !isMapping(prior)) return prior.kind === 'null' || identical(config, prior);
  for (const [name, before] of prior.entries) {
    const written = memberOf(config, name);
    if (identical(written, before)) continue;
    const nested = nestedOf(block, name);
    if (written.type.kind === 'set') return false;
    if (!nested) {
      if (written.kind !== 'null' || !block.attributes.get(name)?.computed) return false;
    } else if (holdsOne(nested)) {
      if (!couldBecome(nested.block, written, before)) return false;
    } else {
      const matches = ([key, element]: [number | string, Value]): boolean => {
        const counterpart = elementAt(written, key);
        return counterpart !== undefined && couldBecome(nested.block, counterpart, element);
      };
      if (!elementsOf(before).every(matches)) return false;
    }
  }
  return true;
}

/** Members of a set have no identity, so each takes the first unused prior member that it could have become. */
function proposedSet(block: BlockSchema, prior: Value, config: Value): Value {
  const fixed = [...block.attributes].filter(([, { computed, nested }]) => !computed && !nested);
  const keyOf = (object: Value): string => valueKey(tupleValue(fixed.map(([name]) => memberOf(object, name))));
  const candidates = groupBy(isSequence(prior) ? prior.items : [], keyOf);
  return mapElements(config, (element) => {
    const group = candidates.get(keyOf(element)) ?? [];
    const at = group.findIndex((candidate) => couldBecome(block, element, candidate));
    return at < 0 ? element : propose(block, group.splice(at, 1)[0]!, element);
  });
}

function proposedNested(nested: Nested, prior: Value, config: Value): Value {
  if (holdsOne(nested)) return propose(nested.block, prior, config);
  if (nested.nesting === 'set') return proposedSet(nested.block, prior, config);
  return mapElements(config, (element, key) => {
    const before =
      prior.kind === 'unknown' && nested.nesting === 'list' ? unknownValue(element.type) : elementAt(prior, key);
    return before ? propose(nested.block, before, element) : element;
  });
}

function keepsPrior({ computed, optional, nested }: AttributeSchema, prior: Value): boolean {
  return computed === true && !(optional && nested && wasConfigured(nested, prior));
}

function propose(block: BlockSchema, prior: Value, config: Value): Value {
  if (!isMapping(config) || prior.kind === 'null') return config;
  const members = new Map(config.entries);
  for (const [name, attribute] of block.attributes) {
    const written = members.get(name) ?? nullValue(attribute.type);
    if (written.kind === 'null' && attribute.computed) {
      const before = memberOf(prior, name);
      if (keepsPrior(attribute, before)) members.set(name, before);
    } else if (attribute.nested) {
      members.set(name, proposedNested(attribute.nested, memberOf(prior, name), written));
    }
  }
  for (const [name, nested] of block.blocks) {
    members.set(name, proposedNested(nested, memberOf(prior, name), memberOf(config, name)));
  }
  return withMarks(orderedObject(members, config.type), config.marks);
}

/** `config`, with the computed attributes that it leaves out taken from `prior`. */
export function proposedObject(block: BlockSchema, prior: Value, config: Value): Value {
  return isMapping(config) ? propose(block, prior, config) : prior;
}

/** A data source that is read only during apply: what it will compute is unknown. */
export function plannedDataObject(block: BlockSchema, config: Value): Value {
  return proposedObject(block, unknownValue(impliedType(block)), config);
}
