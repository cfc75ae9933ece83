// A provider may repeat a sensitive argument in a result, as terraform_data does in `output`. OpenTofu gives the copy
// no mark, and one here would change the state and refuse configurations that it accepts. So copies are found by
// their text, and marked only for showing.
import { fromNative, isJsonObject, isMapping, isSequence, markPaths, Secrets } from '@clusterkit/hcl/internal';
import { formatNumber, identical, SENSITIVE, type Json, type Shortest, type Value } from '@clusterkit/hcl/internal';
import type { InstanceAddress } from '../address.ts';
import type { BlockSchema } from '../provider/schema.ts';
import type { State, StoredObject } from './state.ts';

const SHORTEST: Shortest = { marked: 4, inside: 8 };

/** Without a schema, any attribute may be a copy of any other. */
export type BlockOf = (address: InstanceAddress) => BlockSchema | undefined;

/** State wraps a value of no fixed type, and the paths of its marks skip the wrapper. */
function unwrapped(json: Json): Json {
  return isJsonObject(json) && Object.keys(json).sort().join() === 'type,value' ? json['value']! : json;
}

function looseValue({ attributes, sensitivePaths }: StoredObject, block: BlockSchema | undefined): Value | undefined {
  if (!isJsonObject(attributes)) return undefined;
  const paths = sensitivePaths.filter(
    ([step]) => step?.kind === 'attribute' && attributes[step.name] && !block?.attributes.get(step.name)?.sensitive,
  );
  if (paths.length === 0) return undefined;
  const members = Object.entries(attributes).map(([name, json]) => [name, unwrapped(json)] as const);
  return markPaths(
    fromNative(new Map(members)),
    paths.map((path) => ({ path, marks: SENSITIVE })),
  );
}

function* unmarkedTexts(value: Value): Generator<string> {
  if (value.marks !== 0) return;
  if (value.kind === 'string') yield value.value;
  if (value.kind === 'number') yield formatNumber(value.value);
  if (isMapping(value)) yield* value.entries.keys();
  for (const member of isSequence(value) ? value.items : isMapping(value) ? value.entries.values() : [])
    yield* unmarkedTexts(member);
}

/** Adds the secrets that one object repeats. What its schema calls sensitive, its provider has thought of. */
export function addCopies(copies: Secrets, object: Value | undefined, block: BlockSchema | undefined): void {
  if (!object || object.deepMarks === 0 || !isMapping(object)) return;
  const originals = [...object.entries].flatMap(([name, member]) =>
    member.deepMarks === 0 || block?.attributes.get(name)?.sensitive ? [] : [member],
  );
  if (originals.length === 0) return;
  // A copy of a whole argument is no coincidence, however short its parts are.
  const isWhole = (member: Value): boolean =>
    member.deepMarks === 0 && originals.some((each) => identical(each, member));
  const own = new Secrets(
    [...object.entries.values()].some(isWhole) ? { ...SHORTEST, inside: SHORTEST.marked } : SHORTEST,
  );
  for (const original of originals) own.add(original);
  for (const [name, member] of object.entries) {
    const { computed, sensitive, copyOf } = block?.attributes.get(name) ?? { computed: !block };
    if (!computed || sensitive) continue;
    // Such a copy may be packed beyond recognition.
    if (member.kind === 'string' && copyOf && object.entries.get(copyOf)?.deepMarks) copies.addText(member.value);
    for (const text of unmarkedTexts(member)) for (const secret of own.foundIn(text)) copies.addText(secret);
  }
}

export function secretCopies({ objects }: State, blockOf?: BlockOf): Secrets {
  const copies = new Secrets(SHORTEST);
  for (const object of objects.values()) {
    if (object.sensitivePaths.length === 0) continue;
    const block = blockOf?.(object.address);
    addCopies(copies, looseValue(object, block), block);
  }
  return copies;
}
