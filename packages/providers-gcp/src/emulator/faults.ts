import { ApiError, disabledApi, errorInfo } from './errors.ts';
import type { Fields } from './fields.ts';

export type Fault = {
  /** A method's id, in which `*` matches anything: `compute.networks.insert`, `container.*`. */
  readonly on: string;
  /** Only requests whose path holds this text. */
  readonly path?: string;
  /** How many requests it strikes. Without this, all of them until it is lifted. */
  readonly times?: number;
} & (
  | {
      readonly kind: 'error';
      readonly status: number;
      readonly reason?: string;
      readonly message?: string;
      readonly body?: Fields;
    }
  | { readonly kind: 'disabled-api' | 'denied' | 'quota' | 'rate-limit' }
  /** The request takes effect. Then the connection is cut, or this status is sent. */
  | { readonly kind: 'lost-answer'; readonly status?: number }
  /** The operation ends in an error, and changes nothing unless `keepObject` is set. */
  | { readonly kind: 'failed-operation'; readonly keepObject?: boolean; readonly message?: string }
  /** Without `ms`, the operation runs until the fault is lifted. */
  | { readonly kind: 'slow-operation'; readonly ms?: number }
);

type Kind = Fault['kind'];

export interface Struck {
  /** Such as `compute.networks.insert`. */
  readonly id: string;
  readonly path: string;
}

const REFUSALS = ['error', 'disabled-api', 'denied', 'quota', 'rate-limit'] as const;
const PERMITTED_AS: Readonly<Record<string, string>> = { insert: 'create', patch: 'update' };

function permissionFor(id: string): string {
  const steps = id.split('.');
  const verb = steps.at(-1)!;
  return [steps[0], steps.at(-2), PERMITTED_AS[verb] ?? verb].join('.');
}

export function methodPattern(on: string): RegExp {
  return new RegExp(`^${on.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`);
}

export class Faults {
  readonly #active = new Map<Fault, { readonly pattern: RegExp; left: number }>();

  /** Gives the function that lifts it. */
  inject(given: Fault): () => void {
    const fault = { ...given };
    this.#active.set(fault, { pattern: methodPattern(fault.on), left: fault.times ?? Infinity });
    return () => void this.#active.delete(fault);
  }

  isLifted(fault: Fault): boolean {
    return !this.#active.has(fault);
  }

  /** The first fault of these kinds that strikes the request. Each call uses up one of its times. */
  take<K extends Kind>({ id, path }: Struck, ...kinds: readonly K[]): (Fault & { kind: K }) | undefined {
    for (const [fault, state] of this.#active) {
      if (state.left <= 0 || !kinds.includes(fault.kind as K)) continue;
      if (!state.pattern.test(id) || !path.includes(fault.path ?? '')) continue;
      state.left--;
      return fault as Fault & { kind: K };
    }
    return undefined;
  }

  /** Throws the error of a fault that stops this request before it has any effect. */
  refuse(request: Struck, project: string): void {
    const fault = this.take(request, ...REFUSALS);
    if (fault === undefined) return;
    const service = `${request.id.split('.')[0]}.googleapis.com`;
    const consumer = `projects/${project}`;
    switch (fault.kind) {
      case 'error': {
        const error = new ApiError(fault.status, fault.reason ?? 'backendError', fault.message ?? 'An injected fault.');
        throw Object.assign(error, { body: fault.body ?? error.body });
      }
      case 'disabled-api':
        throw disabledApi(service, project);
      case 'denied': {
        const permission = permissionFor(request.id);
        const message = `Required '${permission}' permission for '${request.path}'`;
        throw new ApiError(403, 'forbidden', message, errorInfo('IAM_PERMISSION_DENIED', { permission }));
      }
      case 'quota': {
        const metric = request.id.split('.').at(-2)!.replace(/[A-Z]/g, '_$&').toUpperCase();
        throw new ApiError(403, 'quotaExceeded', `Quota '${metric}' exceeded. Limit: 0.0 globally.`);
      }
      case 'rate-limit': {
        const info = errorInfo('RATE_LIMIT_EXCEEDED', { service, consumer });
        throw new ApiError(429, 'rateLimitExceeded', 'Rate Limit Exceeded', info);
      }
    }
  }
}
