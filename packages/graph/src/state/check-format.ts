// The `check_results` of state format 4.
import { compareStrings, type Json, type JsonObject } from '@clusterkit/hcl/internal';
import {
  definedFields,
  foreignFields,
  listIn,
  objectIn,
  stringIn,
  stringsIn,
  unlessEmpty,
  withForeign,
} from './fields.ts';
import type { CheckResult, CheckStatus } from './state.ts';

const CHECK_FIELDS = new Set(['object_kind', 'config_addr', 'status', 'objects']);
const INSTANCE_FIELDS = new Set(['object_addr', 'status', 'failure_messages']);

export interface DecodedChecks {
  readonly checks: CheckResult[];
  /** Results for kinds of object that a later version has added. */
  readonly unknownKinds: Json[];
}

export function checksFromJson(json: Json | undefined): DecodedChecks {
  const decoded: DecodedChecks = { checks: [], unknownKinds: [] };
  for (const item of listIn(json, 'check_results')) {
    const check = objectIn(item, 'check_results');
    const kind = check.object_kind;
    if (kind !== 'resource' && kind !== 'output' && kind !== 'check' && kind !== 'var') {
      decoded.unknownKinds.push(check);
      continue;
    }
    decoded.checks.push({
      kind,
      address: stringIn(check.config_addr, 'config_addr'),
      status: statusOf(check),
      instances: listIn(check.objects, 'objects').map(instanceFromJson),
      foreign: foreignFields(check, CHECK_FIELDS),
    });
  }
  return decoded;
}

function instanceFromJson(json: Json): CheckResult['instances'][number] {
  const instance = objectIn(json, 'objects');
  return {
    address: stringIn(instance.object_addr, 'object_addr'),
    status: statusOf(instance),
    messages: stringsIn(instance.failure_messages, 'failure_messages'),
    foreign: foreignFields(instance, INSTANCE_FIELDS),
  };
}

function statusOf({ status }: JsonObject): CheckStatus {
  return status === 'pass' || status === 'fail' || status === 'error' ? status : 'unknown';
}

export function byAddress(a: { readonly address: string }, b: { readonly address: string }): number {
  return compareStrings(a.address, b.address);
}

/** Sorted, so that the order in which checks finished does not count as a change. */
export function checksToJson(checks: readonly CheckResult[]): Json[] {
  return checks.toSorted(byAddress).map(({ kind, address, status, instances, foreign }) => {
    const objects = unlessEmpty(instances.toSorted(byAddress).map(instanceToJson)) ?? null;
    return withForeign({ object_kind: kind, config_addr: address, status, objects }, foreign);
  });
}

function instanceToJson({ address, status, messages, foreign }: CheckResult['instances'][number]): Json {
  return withForeign(definedFields({ object_addr: address, status, failure_messages: unlessEmpty(messages) }), foreign);
}
