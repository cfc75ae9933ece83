import { objectKey } from '@clusterkit/graph/internal';
import type { ApplyResult, OperationEvent, PlanMode, ProvisionerEvent, StepEvent } from '@clusterkit/graph/internal';

const WORDS: Readonly<Record<OperationEvent['operation'], { readonly doing: string; readonly noun: string }>> = {
  refresh: { doing: 'Refreshing state', noun: 'Refresh' },
  import: { doing: 'Importing', noun: 'Import' },
  read: { doing: 'Reading', noun: 'Read' },
  open: { doing: 'Opening', noun: 'Open' },
  close: { doing: 'Closing', noun: 'Close' },
  create: { doing: 'Creating', noun: 'Creation' },
  update: { doing: 'Modifying', noun: 'Modifications' },
  delete: { doing: 'Destroying', noun: 'Destruction' },
  forget: { doing: 'Forgetting', noun: 'Removal from the state' },
};

const ID_LENGTH = 80;

export function doingText(operation: OperationEvent['operation']): string {
  return WORDS[operation].doing;
}

export function duration(seconds: number): string {
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}h` : '';
  const minutes = seconds >= 60 ? `${Math.floor(seconds / 60) % 60}m` : '';
  return `${hours}${minutes}${seconds % 60}s`;
}

function idText(id: string): string {
  const line = id.replaceAll('\n', '\\n');
  return `id=${line.length > ID_LENGTH ? `${line.slice(0, ID_LENGTH / 2)}...${line.slice(3 - ID_LENGTH / 2)}` : line}`;
}

export function elapsedSeconds({ elapsedMs }: OperationEvent): number {
  return Math.round(elapsedMs / 1000);
}

export function operationLine(event: OperationEvent): string {
  const { doing, noun } = WORDS[event.operation];
  const gone = event.operation === 'delete' && event.status !== 'started';
  const id = event.id && !gone ? ` [${idText(event.id)}]` : '';
  if (event.status === 'started') return `${objectKey(event)}: ${doing}...${id}`;
  const outcome = event.status === 'complete' ? 'complete' : 'errored';
  return `${objectKey(event)}: ${noun} ${outcome} after ${duration(elapsedSeconds(event))}${id}`;
}

export function stillRunningLine(started: OperationEvent, seconds: number): string {
  const id = started.id ? `${idText(started.id)}, ` : '';
  const doing = doingText(started.operation).toLowerCase();
  return `${objectKey(started)}: Still ${doing}... [${id}${duration(seconds)} elapsed]`;
}

export function provisionerLine({ address, provisioner, status, line = '' }: ProvisionerEvent): string {
  if (status === 'started') return `${address.text}: Provisioning with '${provisioner}'...`;
  if (status === 'output') return `${address.text} (${provisioner}): ${line.trimEnd()}`;
  return `${address.text}: (${provisioner}) Provisioning ${status === 'complete' ? 'complete' : 'errored'}`;
}

export function stepLine({ address, line }: StepEvent): string {
  return `${address.text}: ${line}`;
}

export function appliedLine({ imported, added, changed, destroyed, forgotten }: ApplyResult, mode: PlanMode): string {
  const last = `${destroyed} destroyed${forgotten > 0 ? `, ${forgotten} forgotten` : ''}.`;
  if (mode === 'destroy') return `Destroy complete! Resources: ${last}`;
  return `Apply complete! Resources: ${imported > 0 ? `${imported} imported, ` : ''}${added} added, ${changed} changed, ${last}`;
}
