import { boolType, compareStrings, Diagnostics, stringType, type Value } from '@clusterkit/hcl/internal';
import type { Scope } from '@clusterkit/hcl/internal';
import { collect } from '../../failures.ts';
import type { Condition } from '../../module.ts';
import type { CheckResult, CheckStatus } from '../../state/state.ts';
import type { Node } from '../graph/nodes.ts';
import { evaluateAs } from './conversion.ts';

export interface Verdict {
  readonly status: CheckStatus;
  readonly message?: string;
}

function shownMessage(text: Value): string {
  if (text.kind !== 'string') return 'The condition does not hold. Its message is known only after apply.';
  if (text.marks === 0) return text.value.trim();
  return 'The condition does not hold. Its message is withheld, because it is built from a sensitive or ephemeral value.';
}

/** Reports a condition that does not hold. A mistake in the condition itself is always an error. */
export function judge(
  { condition, errorMessage }: Condition,
  summary: string,
  severity: 'error' | 'warning',
  scope: Scope,
  diagnostics: Diagnostics,
): Verdict {
  const own = new Diagnostics();
  try {
    const holds = evaluateAs(condition, boolType, 'condition', scope, own);
    const text = evaluateAs(errorMessage, stringType, 'error_message', scope, own);
    if (holds.kind !== 'bool') return { status: 'unknown' };
    if (holds.value) return { status: 'pass' };
    const message = shownMessage(text);
    diagnostics.add({ severity, code: 'condition-failed', summary, detail: message, range: condition.range });
    return { status: 'fail', message };
  } catch (error) {
    collect(error, diagnostics);
    return { status: 'error' };
  }
}

function checkable(node: Node): Pick<CheckResult, 'kind' | 'address'> & { readonly rules: number } {
  const { text: address } = node;
  switch (node.kind) {
    case 'resource': {
      const { preconditions, postconditions } = node.resource.lifecycle;
      return { kind: 'resource', address, rules: preconditions.length + postconditions.length };
    }
    case 'output':
      return { kind: 'output', address, rules: node.output.preconditions.length };
    case 'validation':
      return {
        kind: 'var',
        address: `${node.place.prefix}var.${node.variable.name}`,
        rules: node.variable.validations.length,
      };
    default:
      return { kind: 'check', address, rules: node.kind === 'check' ? node.check.assertions.length : 0 };
  }
}

export const hasRules = (node: Node): boolean => checkable(node).rules > 0;

const WORST_FIRST: readonly CheckStatus[] = ['error', 'fail', 'unknown'];

function worst(parts: readonly { readonly status: CheckStatus }[]): CheckStatus {
  return WORST_FIRST.find((status) => parts.some((part) => part.status === status)) ?? 'pass';
}

/** How each condition came out, for the plan and the state. */
export class CheckLog {
  private readonly verdicts: Map<Node, Map<string, Verdict[]>> = new Map();

  /** Says that a node's instances are known, which with none of them means that it passes. */
  open(node: Node): Map<string, Verdict[]> {
    if (!this.verdicts.has(node)) this.verdicts.set(node, new Map());
    return this.verdicts.get(node)!;
  }

  record(node: Node, address: string, verdict: Verdict): void {
    const instances = this.open(node);
    instances.set(address, [...(instances.get(address) ?? []), verdict]);
  }

  /** What was not evaluated this time keeps its `earlier` result. */
  results(nodes: readonly Node[], earlier: readonly CheckResult[] = []): CheckResult[] {
    const earlierByAddress = new Map(earlier.map((result) => [result.address, result]));
    return nodes
      .filter(hasRules)
      .map((node): CheckResult => {
        const { kind, address, rules } = checkable(node);
        const before = earlierByAddress.get(address);
        const logged = this.verdicts.get(node);
        if (!logged) return before ?? { kind, address, status: 'unknown', instances: [] };
        const instances = new Map(before?.instances.map((instance) => [instance.address, instance]));
        for (const [instance, verdicts] of logged) {
          const status = worst(verdicts.length < rules ? [...verdicts, { status: 'unknown' }] : verdicts);
          instances.set(instance, {
            address: instance,
            status,
            messages: verdicts.flatMap(({ message }) => message ?? []),
          });
        }
        const sorted = [...instances.values()].sort((left, right) => compareStrings(left.address, right.address));
        return { kind, address, status: worst(sorted), instances: sorted };
      })
      .sort((left, right) => compareStrings(left.address, right.address));
  }
}
