import { pathTo, type Call } from '@clusterkit/graph/provider';
import { indexStep, parseDuration, parseIpNetwork, type Path } from '@clusterkit/hcl/internal';
import { LONGEST_TIMER_MS } from '@clusterkit/providers-core/internal';
import { objectsIn } from '../client/request.ts';
import { isZero, UNKNOWN, type Attributes } from './data.ts';
import type { Slot } from './slot.ts';

export const deletionPolicies: readonly string[] = ['DELETE', 'ABANDON', 'PREVENT'];

/** In milliseconds, and no more than a timer can wait. Undefined unless the text is a positive duration. */
export function durationOf(text: string): number | undefined {
  const nanoseconds = text === '' ? undefined : parseDuration(text);
  if (nanoseconds === undefined || nanoseconds <= 0n) return undefined;
  return Math.min(Math.ceil(Number(nanoseconds) / 1e6), LONGEST_TIMER_MS);
}

export function refuseUnimplemented(owner: string, name: string, path: Path, call: Call): void {
  const detail =
    `The built-in Google provider does not implement ${name} of ${owner}, and will not ignore it. ` +
    "Remove it, or run clusterkit init to install Google's own provider.";
  call.report({ severity: 'error', summary: 'Argument not implemented', detail, path, unimplemented: true });
}

export function refuseValue(detail: string, path: Path, call: Call): void {
  call.report({ severity: 'error', summary: 'Invalid argument value', detail, path });
}

interface Inspection {
  readonly owner: string;
  readonly call: Call;
  /** While validating, a variable is unknown though it may well be null. */
  readonly unknownIsSet: boolean;
}

/** Values may be secret, so no message quotes one. */
export function checkSlots(
  slots: readonly Slot[],
  config: Attributes,
  inspection: Inspection,
  parent: Path = [],
): void {
  const { owner, call, unknownIsSet } = inspection;
  for (const { name, fullName, field, block } of slots) {
    const value = config[name];
    // An explicit false or zero may undo a default, so it counts as set.
    if ((isZero(value) && value !== false && value !== 0) || (value === UNKNOWN && !unknownIsSet)) continue;
    const path = pathTo(name, parent);
    if (!field) {
      refuseUnimplemented(owner, fullName, path, call);
    } else if (block?.nesting === 'single') {
      if (value !== UNKNOWN) checkSlots(block.slots, value as Attributes, inspection, path);
    } else if (block) {
      for (const [index, item] of objectsIn(value).entries())
        checkSlots(block.slots, item, inspection, block.nesting === 'set' ? path : [...path, indexStep(index)]);
    } else if (Array.isArray(value) && value.includes(null)) {
      refuseValue(`The argument ${fullName} must hold no null. Take it out, or use compact().`, path, call);
    } else if (typeof value !== 'string') {
      continue;
    } else if (field.choices && !field.choices.includes(value)) {
      refuseValue(`The argument ${fullName} must be one of ${field.choices.join(', ')}.`, path, call);
    } else if (field.cidr && parseIpNetwork(value) === undefined) {
      refuseValue(`The argument ${fullName} must be a range in CIDR form. For one address, add /32.`, path, call);
    } else if (fullName.startsWith('timeouts.') && durationOf(value) === undefined) {
      refuseValue(`The argument ${fullName} must be a duration, such as "45m".`, path, call);
    }
  }
}
