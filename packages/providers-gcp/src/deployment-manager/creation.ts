// A create is made once, whatever is lost or killed. The name is first seen to be free, and that is journaled, so that
// an object found under it later is ours.
import { GoogleApiError, isGoogleApiError } from '../client/error.ts';
import type { Operation } from '../client/operation.ts';
import type { ApiObject } from '../client/request.ts';
import type { Connection, Driver, Found } from './driver.ts';

export interface Progress {
  readonly sent?: boolean;
  readonly operation?: Operation;
}

interface Creation extends Found {
  /** The object exists, but its creation failed. */
  readonly failure?: Error;
}

const MAX_SENDS = 3;

/** Undefined also where the project or its API does not exist yet, as the same deployment may bring them. */
export async function lookFor(driver: Driver, id: string): Promise<ApiObject | undefined> {
  try {
    return await driver.fetch(id);
  } catch (error) {
    const isOfProject = isGoogleApiError(error, 'denied') && /^projects\/[^/]+$/.test(id);
    if (isOfProject || isGoogleApiError(error, 'disabled')) return undefined;
    throw error;
  }
}

export async function createOnce(
  driver: Driver,
  { client, limits }: Connection,
  journal: (progress: Progress) => Promise<void>,
): Promise<Creation> {
  if (driver.unobservable || driver.idempotent) return driver.create(async () => {});
  const id = driver.locate();
  if (id !== undefined && (await lookFor(driver, id))) {
    const remedy =
      'Choose another name, or adopt it: with -create-policy=CREATE_OR_ACQUIRE, or in HCL with an import block.';
    throw new GoogleApiError('exists', `${id} already exists, and the plan did not say so. ${remedy}`);
  }
  await journal({ sent: true });
  let underWay = false;
  const onOperation = (operation: Operation): Promise<void> => {
    underWay = true;
    return journal({ sent: true, operation });
  };
  for (let sends = 1; ; sends++) {
    try {
      return await driver.create(onOperation);
    } catch (error) {
      if (!isGoogleApiError(error) || (underWay && !error.ofOperation)) throw error;
      const isLost = error.kind === 'uncertain' || (error.kind === 'exists' && sends > 1);
      const isForeign = error.kind === 'exists' && !isLost;
      const live = id === undefined || isForeign ? undefined : await lookFor(driver, id);
      if (live) return { id: id!, live, failure: isLost ? undefined : error };
      if (!isLost) await journal({});
      if (!isLost || id === undefined || sends === MAX_SENDS) throw error;
    }
    await client.pause(sends, limits.signal);
  }
}

/** Waits for a create that was cut short. Null when it made nothing, and undefined when there is no telling. */
export async function recoverCreation(
  driver: Driver,
  { client, limits }: Connection,
  { sent, operation }: Progress,
): Promise<Creation | null | undefined> {
  if (driver.unobservable || !(sent || driver.idempotent)) return null;
  const id = driver.locate();
  if (id === undefined) return undefined;
  let failure: Error | undefined;
  try {
    if (operation) await client.wait(operation, limits);
  } catch (error) {
    if (isGoogleApiError(error, 'exists')) return null;
    if (isGoogleApiError(error) && error.ofOperation) failure = error;
    else if (!isGoogleApiError(error, 'missing')) throw error;
  }
  const live = await lookFor(driver, id);
  return live ? { id, live, failure } : null;
}
