import type { Value } from '@clusterkit/hcl';
import type { InstanceAddress } from '../../address.ts';
import type { Part } from '../../provider/provider.ts';
import type { OperationEvent } from '../events.ts';
import type { Run } from '../run.ts';
import type { CallSite } from './calls.ts';
import { visibleId } from './objects.ts';

export interface Target {
  readonly address: InstanceAddress;
  readonly deposed?: string;
}

/** Passes on what a provider says of its nodes and downloads. */
export function partListener(run: Run, address: InstanceAddress, site: CallSite): (part: Part) => void {
  return ({ name, activity, status, bytes }) =>
    run.emit({
      type: 'part',
      address,
      name: run.redact(name, site),
      activity: run.redact(activity, site),
      status,
      bytes,
    });
}

/** Announces the start and the end of an operation. `work` gives the object as it then is. */
export async function announced<T extends { readonly value: Value }>(
  run: Run,
  operation: OperationEvent['operation'],
  { address, deposed }: Target,
  before: Value | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const start = Date.now();
  const announce = (status: OperationEvent['status'], value: Value | undefined): void => {
    const visible = value && visibleId(value);
    const id = visible && run.secrets.redact(visible, true);
    run.emit({ type: 'operation', status, operation, address, deposed, id, elapsedMs: Date.now() - start });
  };
  announce('started', before);
  try {
    const result = await work();
    announce('complete', result.value);
    return result;
  } catch (error) {
    announce('failed', undefined);
    throw error;
  }
}
