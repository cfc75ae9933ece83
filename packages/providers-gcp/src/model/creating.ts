// A create is made once, whatever is lost or killed. Compute knows a request by its id. For the other APIs, the name is
// first seen to be free and that is journaled, so that an object found under it later is ours.
import { randomBytes, randomUUID } from 'node:crypto';
import { GoogleApiError, isGoogleApiError } from '../client/error.ts';
import { operationOf, type Operation } from '../client/operation.ts';
import { parseObject, textAt, type ApiObject } from '../client/request.ts';
import type { Attributes } from './data.ts';
import { expand } from './mapping.ts';
import { parentOf } from './place.ts';
import type { Table } from './table.ts';
import { applyUpdates } from './updating.ts';
import type { Work } from './work.ts';

/** What is journaled about a create. */
export interface Intent {
  readonly requestId?: string;
  readonly since?: number;
  /** The name that was made up from `name_prefix`. */
  readonly name?: string;
  readonly sent?: boolean;
  readonly operation?: Operation;
  /** The object exists, but its creation failed. */
  readonly failed?: boolean;
}

interface Outcome {
  readonly attributes: Attributes;
  readonly failure?: Error;
}

const MAX_SENDS = 3;
/** IAM may deny for a minute that a new object exists. */
const MAX_LOOKS = 18;

export const encodeIntent = (intent: Intent): string => Buffer.from(JSON.stringify(intent)).toString('base64');
export const decodeIntent = (bytes: string | undefined): Intent =>
  (bytes ? parseObject(Buffer.from(bytes, 'base64').toString()) : undefined) ?? {};

/** As long as the names of Google's provider, and likewise in order of time. */
export function uniqueName(prefix: string, longestPrefix: number): string {
  const time = new Date().toISOString().replace(/\D/g, '');
  const noise = randomBytes(5).toString('hex');
  return prefix + (prefix.length > longestPrefix ? time.slice(2, 8) + noise.slice(0, 3) : time + noise.slice(0, 9));
}

export function newIntent({ longestPrefix }: Table, config: Attributes): Intent {
  const unnamed = longestPrefix !== undefined && !config['name'];
  const name = unnamed ? uniqueName(textAt(config, 'name_prefix') || 'terraform-', longestPrefix) : undefined;
  return { requestId: randomUUID(), since: Date.now(), name };
}

const hasRequestIds = (table: Table): boolean => table.service === 'compute' && table.insert === undefined;

async function insert(work: Work): Promise<unknown> {
  const { table, slots } = work.type;
  const body = expand(slots, work.attributes, work);
  if (table.insert) return table.insert(body, work);
  const request = (await table.creation?.(body, work)) ?? {};
  return work.change({ body, ...request, path: request.path ?? work.path(parentOf(table.path)) });
}

/** A tainted object cannot be updated, so a protection that only state holds would block its replacement for good. */
function broken({ type }: Work, attributes: Attributes, failure: Error): Outcome {
  const isLocal = type.table.fields['deletion_protection']?.only === 'state';
  return { attributes: isLocal ? { ...attributes, deletion_protection: false } : attributes, failure };
}

async function settled(work: Work): Promise<Outcome> {
  const { table } = work.type;
  return work.until(`${work.type.name} to be ready`, async (attempt) => {
    const json = await work.fetch();
    if (!json && attempt >= MAX_LOOKS)
      throw new GoogleApiError('uncertain', `The ${work.type.name} was created, but cannot be found.`);
    if (!json) return undefined;
    const phase = table.phase?.(json, work) ?? 'ready';
    if (phase === 'pending') return undefined;
    const attributes = work.attributesOf(json);
    if (phase === 'ready') return { attributes };
    return broken(work, attributes, new Error(`It was created, but does not work. ${textAt(json, 'statusMessage')}`));
  });
}

/** Sends the create until it has certainly been carried out, or has certainly failed. */
async function insertOnce(work: Work, isUnderWay: () => boolean): Promise<void> {
  for (let sends = 1; ; sends++) {
    try {
      await insert(work);
      return;
    } catch (error) {
      if (sends > 1 && isGoogleApiError(error, 'exists')) return;
      if (!isGoogleApiError(error, 'uncertain') || hasRequestIds(work.type.table) || isUnderWay()) throw error;
      if (!work.type.table.idempotent && (await work.fetch())) return;
      if (sends === MAX_SENDS) throw error;
      await work.client.pause(sends, work.signal);
    }
  }
}

async function finish(work: Work): Promise<Outcome> {
  const made = await settled(work);
  if (made.failure) return made;
  const { table } = work.type;
  const later = table.updates?.filter(({ afterCreate }) => afterCreate) ?? [];
  const wanted = Object.entries(work.attributes).filter(([, value]) => value !== null);
  const rest = work.with({ prior: made.attributes, attributes: { ...made.attributes, ...Object.fromEntries(wanted) } });
  try {
    const updated = await applyUpdates(rest, later);
    const completed = await table.created?.(rest);
    return updated || completed ? await settled(work) : made;
  } catch (error) {
    if (!isGoogleApiError(error) || isGoogleApiError(error, 'timeout', 'uncertain', 'unreachable')) throw error;
    return broken(work, made.attributes, error);
  }
}

export async function create(
  work: Work,
  planned: Intent,
  journal: (intent: Intent) => Promise<void>,
): Promise<Outcome> {
  const { table } = work.type;
  let intent = planned;
  const note = (progress: Intent): Promise<void> => journal((intent = { ...intent, ...progress }));
  if (!hasRequestIds(table)) {
    if (!table.idempotent && (await work.fetch())) {
      const remedy = 'Choose another name, or bring it under management with an import block.';
      throw new GoogleApiError('exists', `${work.path()} already exists. ${remedy}`);
    }
    await note({ sent: true });
  }
  const query = hasRequestIds(table) ? { requestId: intent.requestId } : undefined;
  const tracking = { query, onOperation: (operation: Operation) => note({ operation }) };
  let inserted = false;
  try {
    await insertOnce(work.with({ tracking }), () => intent.operation !== undefined);
    inserted = true;
    return await finish(work);
  } catch (error) {
    const failed = !inserted && isGoogleApiError(error) && error.ofOperation;
    const remains = failed && error.kind !== 'exists' && !table.idempotent ? await work.fetch() : undefined;
    if (remains) return broken(work, work.attributesOf(remains), error as Error);
    // The next run looks for the object only if the journal says that it may exist.
    const mayExist =
      inserted || work.signal.aborted || isGoogleApiError(error, 'uncertain') || (intent.operation && !failed);
    if (mayExist) await note({ sent: true });
    else if (intent.sent || intent.operation) await journal({});
    throw error;
  }
}

async function findOperation(work: Work, { requestId }: Intent): Promise<Operation | undefined> {
  const path = `${parentOf(parentOf(work.path()))}/operations`;
  const operations = await work.list({ path, query: { filter: `clientOperationId="${requestId}"` } });
  const found = operations.find((operation) => operation['clientOperationId'] === requestId);
  return found && operationOf(work.request(), found);
}

/** Compute forgets operations after some time. Then only an object that is younger than the intent can be ours. */
function isYounger(json: ApiObject, { since = Infinity }: Intent): boolean {
  return Date.parse(textAt(json, 'creationTimestamp')) >= since;
}

/** Waits for a create that was cut short. Undefined when it made nothing. */
export async function recover(work: Work, intent: Intent): Promise<Outcome | undefined> {
  const { table } = work.type;
  const byId = hasRequestIds(table) && intent.requestId !== undefined;
  const operation = intent.operation ?? (byId ? await findOperation(work, intent) : undefined);
  if (!operation && !byId && !intent.sent) return undefined;
  let failure: Error | undefined;
  try {
    if (operation) await work.client.wait(operation, work);
  } catch (error) {
    if (isGoogleApiError(error, 'exists')) return undefined;
    if (isGoogleApiError(error) && error.ofOperation) failure = error;
    else if (!isGoogleApiError(error, 'missing')) throw error;
  }
  const json = await work.fetch();
  if (!json || (byId && !operation && !isYounger(json, intent))) return undefined;
  if (await table.isUnfinished?.(work)) failure ??= new Error('The last step of its creation was not made.');
  return failure ? broken(work, work.attributesOf(json), failure) : settled(work);
}
