// Kinds of field and of update that many tables share.
import { dig, textAt, type ApiObject } from '../client/request.ts';
import { camelCase } from '../discovery/model.ts';
import { isGiven, isZero, missingFrom, stringsOf, type Attributes } from '../model/data.ts';
import { fill, lastSegment, relativeLink } from '../model/place.ts';
import { stateOnly, type Fault, type Field, type Fields, type Scope, type Update } from '../model/table.ts';

export const GLOBAL = 'projects/{project}/global';
export const REGIONAL = 'projects/{project}/regions/{region}';
export const ZONAL = 'projects/{project}/zones/{zone}';
export const COMPUTE_LINK = 'https://www.googleapis.com/compute/v1/';

export const always: Field = { always: true };
/** Never sent as a field, and a change to it makes another object. */
export const fixed: Field = { only: 'state', replace: () => true };

/** A part of the object's path that its body does not hold. */
export const place: Field = { only: 'state', key: lastSegment };

/** From `projects/` on, for a name, a partial path or a URL. */
export function linkIn(collection: string, text: string, scope: Scope): string {
  if (/(?:^|\/)projects\//.test(text)) return relativeLink(text);
  if (/^(?:global|regions|zones)\//.test(text)) return `${fill('projects/{project}', scope)}/${text}`;
  const parts = text.split('/');
  const given = collection.match(/\{\w+\}/g)?.toReversed() ?? [];
  const overrides = given.slice(0, parts.length - 1).map((name, index) => [name.slice(1, -1), parts.at(-2 - index)]);
  return `${fill(collection, { ...scope, attributes: { ...scope.attributes, ...Object.fromEntries(overrides) } })}/${parts.at(-1)}`;
}

export const asV1 = (url: string): string => url.replace(/\/compute\/(?:beta|alpha)\//, '/compute/v1/');

/** Names another object, by its name or by any form of its link. */
export function link(collection: string, field: Field = {}): Field {
  const send = (text: string, scope: Scope): string => linkIn(collection, text, scope);
  function same(stored: unknown, configured: unknown, scope: Scope): boolean {
    if (typeof stored !== 'string' || typeof configured !== 'string') return false;
    // A bare name matches whatever has that name, since its project may come from elsewhere.
    if (!stored.includes('/') || !configured.includes('/')) return lastSegment(stored) === lastSegment(configured);
    return send(stored, scope) === send(configured, scope);
  }
  return { send, take: asV1, same, ...field };
}

/** A link that is sent as it is written. */
export const url: Field = { take: asV1, key: (text) => relativeLink(text).replace(/\?.*/, '') };

/** Sent as a link, and stored as a name. */
export function shortLink(collection: string, field: Field = {}): Field {
  return {
    send: (text: string, scope) => linkIn(collection, text, scope),
    take: lastSegment,
    key: lastSegment,
    ...field,
  };
}

export const network: Field = link(`${GLOBAL}/networks`);
export const subnetwork: Field = link(`${REGIONAL}/subnetworks`);

/** Unset means this value. */
export function implied(value: string, field: Field = {}): Field {
  return { key: (text) => (text === value ? '' : text), ...field };
}

export const anyCase: Field = { key: (text) => text.toLowerCase() };

/** A 64-bit integer, which the API takes as a string. */
export const int64: Field = { send: (value: number) => String(value) };

/** `/24` asks the API for any range of that size. */
export const ipRange: Field = {
  same: (stored: string | null, configured: string | null) =>
    !!stored && !!configured && configured.startsWith('/') && stored.endsWith(configured),
};

/** A block whose presence the API holds in a flag. */
export function switched(flag: string, fields: Fields, field: Field = {}): Field {
  return {
    fields,
    send: (json: ApiObject) => ({ ...json, [flag]: true }),
    take: (json: ApiObject) => (json[flag] ? json : undefined),
    ...field,
  };
}

/** A block with one flag, which the API always reports. */
export function toggle(flag: 'enabled' | 'disabled', field: Field = {}): Field {
  return { computed: true, fields: { [flag]: always }, ...field };
}

export function labelled(at: string = 'labels', argument: string = 'labels'): Fields {
  return { [argument]: stateOnly, terraform_labels: stateOnly, effective_labels: { at } };
}

export const setLabels: Update = {
  fields: ['effective_labels'],
  verb: '/setLabels',
  fingerprint: ['labelFingerprint', 'labelFingerprint'],
  afterCreate: true,
};

export const fingerprint: Update['fingerprint'] = ['fingerprint', 'fingerprint'];

/** A PUT of the whole object, for a change to any field but those named. */
export function putAllBut(fields: Fields, ...fixed: string[]): Update {
  return { fields: Object.keys(fields).filter((name) => !fixed.includes(name)), method: 'PUT', body: (whole) => whole };
}

/** Removes and adds the members of a list, each with a verb of its own. */
export function membership(
  name: string,
  verbs: readonly [remove: string, add: string],
  member: string,
  item: string,
): Update {
  return {
    fields: [name],
    async run(work) {
      const { field } = work.type.slots.find((slot) => slot.name === name)!;
      const linksOf = (list: unknown): string[] =>
        stringsOf(list).map((text) => field!.send!(text as never, work, {}) as string);
      const [before, after] = [linksOf(work.prior[name]), linksOf(work.attributes[name])];
      // A member that was deleted since the plan has left by itself, and Compute may refuse to remove it again.
      const present = linksOf(dig(await work.fetch(), camelCase(name)));
      const gone = missingFrom(present, before, relativeLink);
      const changes = [
        missingFrom([...after, ...gone], before, relativeLink),
        missingFrom(present, after, relativeLink),
      ];
      for (const [index, links] of changes.entries()) {
        if (links.length > 0)
          await work.call(verbs[index]!, { body: { [member]: links.map((one) => ({ [item]: one })) } });
      }
    },
  };
}

/** Of an object of GKE, whose APIs have two names for it. */
export function phaseOf(json: ApiObject): 'pending' | 'ready' | 'failed' {
  const status = textAt(json, 'status') || textAt(json, 'state');
  if (/ERROR|DEGRADED/.test(status)) return 'failed';
  return status === 'PROVISIONING' ? 'pending' : 'ready';
}

export function* atMostOneOf(config: Attributes, ...names: string[]): Iterable<Fault> {
  const [, second] = names.filter((name) => isGiven(config, name));
  if (second) yield [second, `Set only one of ${names.join(', ')}.`];
}

export function* exactlyOneOf(config: Attributes, ...names: string[]): Iterable<Fault> {
  if (names.every((name) => isZero(config[name]))) yield [names[0]!, `Set one of ${names.join(', ')}.`];
  yield* atMostOneOf(config, ...names);
}
