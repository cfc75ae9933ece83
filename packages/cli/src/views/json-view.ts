import { keyText, moduleText, resourceText } from '@clusterkit/graph/internal';
import type {
  Action,
  ActionReason,
  Change,
  InstanceAddress,
  OperationEvent,
  ProvisionerEvent,
} from '@clusterkit/graph/internal';
import type { JsonObject } from '@clusterkit/hcl';
import type { Invocation } from '../command.ts';
import { outputsJson } from '../render/output-json.ts';
import {
  appliedLine,
  elapsedSeconds,
  operationLine,
  provisionerLine,
  stepLine,
  stillRunningLine,
} from '../render/progress.ts';
import { isShown, tally, tallyText } from '../render/tally.ts';
import { startJsonLog } from './json-log.ts';
import type { JsonLog } from './json-log.ts';
import type { RunLog } from './run-view.ts';
import { shownOutputs } from '../render/copies.ts';

const ACTIONS: Readonly<Record<Action, string>> = {
  'no-op': 'noop',
  create: 'create',
  read: 'read',
  update: 'update',
  delete: 'delete',
  'delete-then-create': 'replace',
  'create-then-delete': 'replace',
  forget: 'remove',
};

/** The others are spelled as in the JSON plan. */
const REASONS: Partial<Record<ActionReason, string>> = {
  replace_because_tainted: 'tainted',
  replace_because_cannot_update: 'cannot_update',
  replace_by_request: 'requested',
  replace_by_triggers: 'replace_triggered_by',
};

/** The first word of an operation's event types. The format has no event for forgetting, and tells an import as a read. */
const FAMILIES: Readonly<Record<OperationEvent['operation'], string | undefined>> = {
  refresh: 'refresh',
  import: 'refresh',
  open: 'ephemeral_action',
  close: 'ephemeral_action',
  read: 'apply',
  create: 'apply',
  update: 'apply',
  delete: 'apply',
  forget: undefined,
};

const STAGES = { started: 'start', output: 'progress', complete: 'complete', failed: 'errored' } as const;

function resourceJson(address: InstanceAddress): JsonObject {
  return {
    addr: address.text,
    module: moduleText(address.module),
    resource: resourceText(address) + keyText(address.key),
    implied_provider: address.type.replace(/_.*/, ''),
    resource_type: address.type,
    resource_name: address.name,
    resource_key: address.key ?? null,
  };
}

function actionOf({ action, previousAddress, importId }: Change): string {
  if (action === 'no-op' && previousAddress) return 'move';
  return action === 'no-op' && importId !== undefined ? 'import' : ACTIONS[action];
}

function changeJson(change: Change): JsonObject {
  const { address, previousAddress, reason, importId } = change;
  return {
    resource: resourceJson(address),
    ...(previousAddress && { previous_resource: resourceJson(previousAddress) }),
    action: actionOf(change),
    ...(reason && { reason: REASONS[reason] ?? reason }),
    ...(importId !== undefined && { importing: { id: importId } }),
  };
}

function logOperation(log: JsonLog, event: OperationEvent): void {
  const { operation, status, id } = event;
  const family = FAMILIES[operation];
  if (family === undefined || (family === 'refresh' && status === 'failed')) return;
  const type = family === 'ephemeral_action' && status === 'started' ? 'started' : STAGES[status];
  const hook = {
    resource: resourceJson(event.address),
    ...(family === 'apply' && { action: operation }),
    ...(id && (operation !== 'delete' || status === 'started') && { id_key: 'id', id_value: id }),
    ...(family === 'apply' && status !== 'started' && { elapsed_seconds: elapsedSeconds(event) }),
  };
  log(`${family}_${type}`, operationLine(event), { hook });
}

function logProvisioner(log: JsonLog, event: ProvisionerEvent): void {
  const { address, provisioner, status, line } = event;
  const hook = { resource: resourceJson(address), provisioner, ...(line !== undefined && { output: line }) };
  log(`provision_${STAGES[status]}`, provisionerLine(event), { hook });
}

export function jsonView({ ui, flags }: Invocation): RunLog {
  const log = startJsonLog(ui);
  const logOutputs = (outputs: JsonObject): void =>
    log('outputs', `Outputs: ${Object.keys(outputs).length}`, { outputs });
  return {
    progress(event) {
      if (event.type === 'operation') logOperation(log, event);
      else if (event.type === 'step') log('log', stepLine(event));
      else logProvisioner(log, event);
    },
    stillRunning(started, seconds) {
      const hook = { resource: resourceJson(started.address), action: started.operation, elapsed_seconds: seconds };
      log('apply_progress', stillRunningLine(started, seconds), { hook });
    },
    plan(plan) {
      for (const change of plan.drift) {
        log('resource_drift', `${change.address.text}: Drift detected (${actionOf(change)})`, {
          change: changeJson(change),
        });
      }
      for (const change of plan.changes.filter(isShown)) {
        log('planned_change', `${change.address.text}: Plan to ${actionOf(change)}`, { change: changeJson(change) });
      }
      const counts = tally(plan.changes);
      log('change_summary', `Plan: ${tallyText(counts)}`, { changes: { ...counts, operation: 'plan' } });
      const outputs = plan.outputs.map(({ name, action, before, after }) => {
        const sensitive = (action === 'delete' ? before : after).deepMarks !== 0;
        return [name, { sensitive, action: ACTIONS[action] }] as const;
      });
      if (outputs.length > 0) logOutputs(Object.fromEntries(outputs));
      ui.showDiagnostics();
    },
    applied(result, mode) {
      const { added: add, changed: change, imported, destroyed: remove, forgotten: forget } = result;
      const operation = mode === 'destroy' ? 'destroy' : 'apply';
      ui.showDiagnostics();
      log('change_summary', appliedLine(result, mode), {
        changes: { add, change, import: imported, remove, forget, operation },
      });
    },
    outputs: (state, schemas) => logOutputs(outputsJson(shownOutputs(state, schemas), flags.on('show-sensitive'))),
  };
}
