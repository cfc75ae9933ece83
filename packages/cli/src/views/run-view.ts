import type {
  ApplyResult,
  OperationEvent,
  PartEvent,
  Plan,
  PlanMode,
  ProvisionerEvent,
  State,
  StepEvent,
} from '@clusterkit/graph';
import type { Invocation } from '../command.ts';
import type { Board } from './board.ts';
import { Heartbeat } from './heartbeat.ts';

type LoggedEvent = OperationEvent | ProvisionerEvent | StepEvent;
export type ProgressEvent = LoggedEvent | PartEvent;

/** How a run is told: as text for people, or as JSON events. */
export interface RunLog {
  progress(event: LoggedEvent): void;
  /** An operation has been running for a multiple of ten seconds. */
  stillRunning(started: OperationEvent, seconds: number): void;
  plan(plan: Plan): void;
  applied(result: ApplyResult, mode: PlanMode): void;
  outputs(state: State, schemas: Plan['schemas']): void;
}

export interface RunView extends RunLog {
  progress(event: ProgressEvent): void;
  /** On a terminal, a board of the work in flight stands below the log for this long. */
  whileApplying<T>(plan: Plan, work: () => Promise<T>): Promise<T>;
}

export async function withRunView<T>(invocation: Invocation, work: (view: RunView) => Promise<T>): Promise<T> {
  const { context, flags, ui } = invocation;
  const log = flags.on('json')
    ? (await import('./json-view.ts')).jsonView(invocation)
    : (await import('./text-view.ts')).textView(invocation);
  const concise = flags.on('concise');
  const heartbeat = new Heartbeat((started, seconds) => log.stillRunning(started, seconds));
  let board: Board | undefined;
  const progress = (event: ProgressEvent): void => {
    board?.observe(event);
    if (concise || event.type === 'part') return;
    if (event.type === 'operation') {
      if (board && event.status === 'started') return;
      heartbeat.observe(event);
    }
    log.progress(event);
  };
  const whileApplying: RunView['whileApplying'] = async (plan, applying) => {
    if (concise || flags.on('json') || !ui.mayRedraw(context.stdout)) return applying();
    const [{ Board }, { withFooter }] = await Promise.all([import('./board.ts'), import('./live-footer.ts')]);
    const shown = (board = new Board(plan, ui.style));
    return withFooter(context.stdout, (columns, rows) => shown.lines(columns, rows), applying);
  };
  try {
    return await work({ ...log, progress, whileApplying });
  } finally {
    heartbeat.stop();
  }
}
