import {
  compareStrings,
  SENSITIVE,
  typeToJson,
  unmarkDeep,
  type Json,
  type JsonObject,
  type Path,
  type Value,
} from '@clusterkit/hcl/internal';
import { moduleText } from '../../address.ts';
import type { Configuration } from '../../module.ts';
import { definedFields, objectUnlessEmpty, unlessEmpty } from '../../state/fields.ts';
import { FORMAT_RELEASE } from '../../state/state-format.ts';
import { isEmpty } from '../../state/state.ts';
import { markSensitive } from '../../schema/index.ts';
import type { Action, Change, OutputChange, Plan } from '../plan.ts';
import { checksJson } from './checks.ts';
import { configurationJson } from './configuration.ts';
import { instanceFields, moduleTree, schemaOf, type Schemas } from './modules.ts';
import { stateToJson } from './state.ts';
import { attributeValues, knownParts, sensitiveParts, unknownParts } from './values.ts';

/** What `tofu show -json` prints for a saved plan. Sensitive values are in the clear. */
export function planToJson(plan: Plan, configuration: Configuration): JsonObject {
  const { schemas } = plan;
  const changes = plan.changes.filter(({ address, action }) => address.mode !== 'data' || action !== 'delete');
  const drift = plan.drift.filter(({ action }) => action !== 'no-op' || plan.mode === 'refresh-only');
  const variables = [...plan.variables].sort(([a], [b]) => compareStrings(a, b));
  return definedFields({
    format_version: '1.2',
    terraform_version: FORMAT_RELEASE,
    variables: objectUnlessEmpty(variables.map(([name, value]) => [name, definedFields({ value: knownParts(value) })])),
    planned_values: plannedValues(plan),
    resource_drift: unlessEmpty(drift.map((change) => changeJson(change, schemas))),
    resource_changes: unlessEmpty(changes.map((change) => changeJson(change, schemas))),
    output_changes: objectUnlessEmpty(plan.outputs.map((output) => [output.name, outputChangeJson(output)])),
    prior_state: priorStateJson(plan),
    configuration: configurationJson(configuration.root, schemas),
    checks: checksJson(plan.checks),
    timestamp: plan.timestamp,
    errored: false,
  });
}

/** OpenTofu's has no check results, and still has the outputs that the plan removes. */
function priorStateJson({ priorState, outputs, schemas }: Plan): Json | undefined {
  const kept = new Map(priorState.outputs);
  for (const output of outputs) {
    if (output.action !== 'delete' || kept.has(output.name)) continue;
    kept.set(output.name, { value: unmarkDeep(output.before), sensitive: isSensitive(output) });
  }
  const state = { ...priorState, outputs: kept, checks: [] };
  return isEmpty(state) ? undefined : stateToJson(state, schemas);
}

function plannedValues({ changes, outputs, schemas }: Plan): Json {
  const resources = changes
    .filter(({ action, deposed }) => action !== 'delete' && deposed === undefined)
    .sort((a, b) => compareStrings(a.address.text, b.address.text));
  const kept = outputs.filter(({ action }) => action !== 'delete');
  return definedFields({
    outputs: objectUnlessEmpty(kept.map((output) => [output.name, plannedOutput(output)])),
    root_module: moduleTree(resources.map((change) => [change.address, plannedResource(change, schemas)])),
  });
}

function plannedResource({ address, provider, after }: Change, schemas: Schemas): Json {
  return definedFields(instanceFields(address, provider), {
    schema_version: schemaOf(schemas, address).version,
    values: attributeValues(after),
    sensitive_values: sensitiveParts(after),
  });
}

function isSensitive({ before, after }: OutputChange): boolean {
  return ((before.deepMarks | after.deepMarks) & SENSITIVE) !== 0;
}

function plannedOutput(output: OutputChange): Json {
  const { after } = output;
  const known = after.whollyKnown ? { type: typeToJson(after.type), value: knownParts(after) } : {};
  return definedFields({ sensitive: isSensitive(output), ...known });
}

function actionsOf(action: Action): Json {
  return action.split('-then-');
}

function outputChangeJson(output: OutputChange): Json {
  const { action, before, after } = output;
  return definedFields({
    actions: actionsOf(action),
    before: knownParts(before),
    after: knownParts(after),
    after_unknown: !after.whollyKnown && unknownParts(after),
    before_sensitive: isSensitive(output),
    after_sensitive: isSensitive(output),
  });
}

function pathJson(path: Path): Json {
  return path.map((step) => (step.kind === 'attribute' ? step.name : (knownParts(step.key) ?? null)));
}

function changeJson(change: Change, schemas: Schemas): Json {
  const { address, before, after, importId } = change;
  const sensitive = (value: Value): Json => sensitiveParts(markSensitive(schemaOf(schemas, address).block, value));
  const addresses = {
    address: address.text,
    previous_address: change.previousAddress?.text,
    module_address: moduleText(address.module) || undefined,
  };
  return definedFields(addresses, instanceFields(address, change.provider), {
    deposed: change.deposed,
    change: definedFields({
      actions: actionsOf(change.action),
      before: knownParts(before),
      after: knownParts(after),
      after_unknown: after.whollyKnown ? {} : unknownParts(after),
      before_sensitive: sensitive(before),
      after_sensitive: sensitive(after),
      replace_paths: unlessEmpty(change.replacePaths.map(pathJson)),
      importing: importId === undefined ? undefined : { id: importId },
    }),
    action_reason: change.reason,
  });
}
