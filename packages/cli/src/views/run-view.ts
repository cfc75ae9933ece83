import type {
  ApplyResult,
  OperationEvent,
  Plan,
  PlanMode,
  ProvisionerEvent,
  State,
  StepEvent,
} from '@clusterkit/graph';
import type { Invocation } from '../command.ts';
import { Heartbeat } from './heartbeat.ts';

export type ProgressEvent = OperationEvent | ProvisionerEvent | StepEvent;

/** How a run is told: as text for people, or as JSON events. */
export interface RunView {
  progress(event: ProgressEvent): void;
  /** An operation has been running for a multiple of ten seconds. */
  stillRunning(started: OperationEvent, seconds: number): void;
  plan(plan: Plan): void;
  applied(result: ApplyResult, mode: PlanMode): void;
  outputs(state: State, schemas: Plan['schemas']): void;
}

export async function withRunView<T>(invocation: Invocation, work: (view: RunView) => Promise<T>): Promise<T> {
  const view = invocation.flags.on('json')
    ? (await import('./json-view.ts')).jsonView(invocation)
    : (await import('./text-view.ts')).textView(invocation);
  const concise = invocation.flags.on('concise');
  const heartbeat = new Heartbeat((started, seconds) => view.stillRunning(started, seconds));
  const progress = (event: ProgressEvent): void => {
    if (concise) return;
    if (event.type === 'operation') heartbeat.observe(event);
    view.progress(event);
  };
  try {
    return await work({ ...view, progress });
  } finally {
    heartbeat.stop();
  }
}
