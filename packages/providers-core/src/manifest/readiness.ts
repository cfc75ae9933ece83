import { callFunction, isSequence, loadFunctions, stringValue, type Value } from '@clusterkit/hcl/internal';
import { fieldAt, parseFieldPath, textAt } from './document.ts';

export interface Wait {
  readonly rollout?: boolean | null;
  /** Regular expressions by field. `*` takes any value. */
  readonly fields?: ReadonlyMap<string, string> | null;
  readonly condition?: readonly { readonly type: string | null; readonly status: string | null }[];
}

export const rollingKinds: readonly string[] = ['Deployment', 'StatefulSet', 'DaemonSet'];

function conditionOf(live: Value, type: string | null): Value | undefined {
  const conditions = fieldAt(live, 'status', 'conditions');
  return conditions && isSequence(conditions)
    ? conditions.items.find((each) => textAt(each, 'type') === type)
    : undefined;
}

/** By the rules of `kubectl rollout status`. */
function unfinishedRollout(live: Value): string | undefined {
  const count = (...path: string[]): number => Number(textAt(live, ...path) ?? 0);
  const status = (name: string): number => count('status', name);
  const short = (have: number, want: number, what: string): string | undefined =>
    have < want ? `${have} of ${want} pods are ${what}` : undefined;
  if (status('observedGeneration') < count('metadata', 'generation')) return 'its controller has not seen the change';
  const kind = textAt(live, 'kind');
  if (kind === 'DaemonSet') {
    const wanted = status('desiredNumberScheduled');
    return (
      short(status('updatedNumberScheduled'), wanted, 'updated') ??
      short(status('numberAvailable'), wanted, 'available')
    );
  }
  const [wanted, updated] = [count('spec', 'replicas'), status('updatedReplicas')];
  if (kind === 'StatefulSet') {
    const kept = count('spec', 'updateStrategy', 'rollingUpdate', 'partition');
    return short(status('readyReplicas'), wanted, 'ready') ?? short(updated, wanted - kept, 'updated');
  }
  const progress = conditionOf(live, 'Progressing');
  if (textAt(progress, 'reason') === 'ProgressDeadlineExceeded')
    throw new Error(`The rollout has stalled: ${textAt(progress, 'message')}`);
  return (
    short(updated, wanted, 'updated') ??
    (status('replicas') > updated
      ? 'old pods are still running'
      : short(status('availableReplicas'), updated, 'available'))
  );
}

/** With Go's syntax, as the real provider. Throws for a bad pattern. */
export async function matches(pattern: string, text: string): Promise<boolean> {
  if (pattern === '*') return true;
  const regexall = (await loadFunctions(['regexall'])).get('regexall')!;
  const found = callFunction(regexall, [stringValue(pattern), stringValue(text)]);
  return isSequence(found) && found.items.length > 0;
}

/** What is still being waited for, in words. */
export async function unmet({ rollout, fields, condition = [] }: Wait, live: Value): Promise<string | undefined> {
  for (const [field, pattern] of fields ?? []) {
    const path = parseFieldPath(field)!;
    if (!fieldAt(live, ...path)) return `${field} is not set`;
    if (!(await matches(pattern, textAt(live, ...path) ?? ''))) return `${field} does not match "${pattern}"`;
  }
  for (const { type, status } of condition) {
    const found = conditionOf(live, type);
    if (!found) return `it has no condition ${type}`;
    const actual = textAt(found, 'status');
    if (actual !== status) return `its condition ${type} is ${actual} (${textAt(found, 'message') || 'no message'})`;
  }
  return rollout ? unfinishedRollout(live) : undefined;
}
