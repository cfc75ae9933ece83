// A `Plan` as JSON, for the saved plan file. The `Record<keyof …>` types make a field that is not saved an error.
import type { Json, JsonObject } from '@clusterkit/hcl';
import { parseSelector } from '../address-syntax.ts';
import { instanceAddress, selectorText, type InstanceAddress, type ResourceMode } from '../address.ts';
import { checksFromJson, checksToJson } from '../state/check-format.ts';
import {
  definedFields,
  listIn,
  mapFromJson,
  mapToJson,
  objectIn,
  optionalStringIn,
  stringIn,
  stringsIn,
  unlessEmpty,
} from '../state/fields.ts';
import { keyIn } from '../state/resource-format.ts';
import { stateFromDocument, stateToDocument } from '../state/state-format.ts';
import type { Action, ActionReason, Change, OutputChange, Plan, PlanMode } from './plan.ts';
import { schemaFromJson, schemaToJson } from './schema-format.ts';
import { ValueReader, ValueWriter } from './value-format.ts';

export function encodePlan(plan: Plan): JsonObject {
  const writer = new ValueWriter();
  const fields: Record<keyof Plan, Json | undefined> = {
    mode: plan.mode,
    changes: plan.changes.map((change) => encodeChange(change, writer)),
    drift: plan.drift.map((change) => encodeChange(change, writer)),
    relevantDrift: [...plan.relevantDrift],
    outputs: plan.outputs.map(({ name, action, before, after }): Record<keyof OutputChange, Json> => ({
      name,
      action,
      before: writer.value(before),
      after: writer.value(after),
    })),
    checks: checksToJson(plan.checks),
    variables: mapToJson(plan.variables, (value) => writer.value(value)),
    priorState: stateToDocument(plan.priorState),
    formerCopies: unlessEmpty([...(plan.formerCopies ?? [])]),
    apartFromSecrets: unlessEmpty([...(plan.apartFromSecrets ?? [])]),
    schemas: mapToJson(plan.schemas, (schema) => schemaToJson(schema, writer)),
    targets: plan.targets.map(selectorText),
    excludes: plan.excludes.map(selectorText),
    workspace: plan.workspace,
    stateDigest: plan.stateDigest,
    configurationDigest: plan.configurationDigest,
    timestamp: plan.timestamp,
  };
  return definedFields({ ...fields, types: writer.types });
}

export function decodePlan(json: JsonObject): Plan {
  const reader = new ValueReader(listIn(json.types, 'types'));
  return {
    mode: stringIn(json.mode, 'mode') as PlanMode,
    changes: listIn(json.changes, 'changes').map((change) => decodeChange(change, reader)),
    drift: listIn(json.drift, 'drift').map((change) => decodeChange(change, reader)),
    relevantDrift: stringsIn(json.relevantDrift, 'relevantDrift'),
    outputs: listIn(json.outputs, 'outputs').map((output) => decodeOutput(output, reader)),
    checks: checksFromJson(json.checks).checks,
    variables: mapFromJson(json.variables, 'variables', (value) => reader.value(value)),
    priorState: stateFromDocument(objectIn(json.priorState, 'priorState')),
    formerCopies: json.formerCopies === undefined ? undefined : stringsIn(json.formerCopies, 'formerCopies'),
    apartFromSecrets:
      json.apartFromSecrets === undefined ? undefined : stringsIn(json.apartFromSecrets, 'apartFromSecrets'),
    schemas: mapFromJson(json.schemas, 'schemas', (schema) => schemaFromJson(schema, reader)),
    targets: stringsIn(json.targets, 'targets').map(parseSelector),
    excludes: stringsIn(json.excludes, 'excludes').map(parseSelector),
    workspace: stringIn(json.workspace, 'workspace'),
    stateDigest: stringIn(json.stateDigest, 'stateDigest'),
    configurationDigest: stringIn(json.configurationDigest, 'configurationDigest'),
    timestamp: stringIn(json.timestamp, 'timestamp'),
  };
}

function encodeChange(change: Change, writer: ValueWriter): Json {
  const fields: Record<keyof Change, Json | undefined> = {
    address: encodeAddress(change.address),
    previousAddress: change.previousAddress && encodeAddress(change.previousAddress),
    deposed: change.deposed,
    provider: change.provider,
    providerKey: change.providerKey,
    action: change.action,
    reason: change.reason,
    trigger: change.trigger,
    before: writer.value(change.before),
    // Most changes in a large plan are none, with one value on both sides.
    after: change.after === change.before ? undefined : writer.value(change.after),
    replacePaths: unlessEmpty(change.replacePaths.map((path) => writer.path(path))),
    private: change.private,
    importId: change.importId,
  };
  return definedFields(fields);
}

function decodeChange(item: Json, reader: ValueReader): Change {
  const json = objectIn(item, 'changes');
  const before = reader.value(json.before);
  return {
    address: decodeAddress(json.address),
    previousAddress: json.previousAddress === undefined ? undefined : decodeAddress(json.previousAddress),
    deposed: optionalStringIn(json.deposed, 'deposed'),
    provider: stringIn(json.provider, 'provider'),
    providerKey: keyIn(json.providerKey, 'providerKey'),
    action: stringIn(json.action, 'action') as Action,
    reason: optionalStringIn(json.reason, 'reason') as ActionReason | undefined,
    trigger: optionalStringIn(json.trigger, 'trigger'),
    before,
    after: json.after === undefined ? before : reader.value(json.after),
    replacePaths: listIn(json.replacePaths, 'replacePaths').map((path) => reader.path(path)),
    private: optionalStringIn(json.private, 'private'),
    importId: json.importId === undefined ? undefined : stringIn(json.importId, 'importId'),
  };
}

function decodeOutput(item: Json, reader: ValueReader): OutputChange {
  const json = objectIn(item, 'outputs');
  return {
    name: stringIn(json.name, 'name'),
    action: stringIn(json.action, 'action') as OutputChange['action'],
    before: reader.value(json.before),
    after: reader.value(json.after),
  };
}

function encodeAddress({ module, mode, type, name, key }: InstanceAddress): Json {
  return [module.map((step) => [step.name, step.key ?? null]), mode, type, name, key ?? null];
}

function decodeAddress(json: Json | undefined): InstanceAddress {
  const [steps, mode, type, name, key] = listIn(json, 'address');
  const module = listIn(steps, 'module').map((step) => {
    const [stepName, stepKey] = listIn(step, 'module');
    return { name: stringIn(stepName, 'module'), key: keyIn(stepKey, 'key') };
  });
  const resource = {
    mode: stringIn(mode, 'mode') as ResourceMode,
    type: stringIn(type, 'type'),
    name: stringIn(name, 'name'),
  };
  return instanceAddress(module, resource, keyIn(key, 'key'));
}
