import type { AttributeSchema, BlockSchema, Call, Problem } from '@clusterkit/graph/provider';
import { isMapping, isSequence } from '@clusterkit/hcl';
import type { Type, Value } from '@clusterkit/hcl';

export function flatSchema(types: Readonly<Record<string, Type>>, required?: string): BlockSchema {
  const attributes = Object.entries(types).map(([name, type]): [string, AttributeSchema] => [
    name,
    name === required ? { type, required: true } : { type, optional: true },
  ]);
  return { attributes: new Map(attributes), blocks: new Map() };
}

/** Reads the arguments of one block. Null is the same as absent, and so is unknown to all but `has`. */
export class Arguments {
  private readonly block: Value;
  private readonly call: Call;
  /** False once an error has been reported. */
  sound = true;

  constructor(block: Value, call: Call) {
    this.block = block;
    this.call = call;
  }

  value(name: string): Value | undefined {
    const value = isMapping(this.block) ? this.block.entries.get(name) : undefined;
    return value?.kind === 'null' ? undefined : value;
  }

  has(name: string): boolean {
    return this.value(name) !== undefined;
  }

  string(name: string): string | undefined {
    const value = this.value(name);
    return value?.kind === 'string' ? value.value : undefined;
  }

  /** For arguments of which the empty string means the default. */
  nonEmpty(name: string): string | undefined {
    return this.string(name) || undefined;
  }

  bool(name: string): boolean | undefined {
    const value = this.value(name);
    return value?.kind === 'bool' ? value.value : undefined;
  }

  items(name: string): readonly Value[] {
    const value = this.value(name);
    return value && isSequence(value) ? value.items : [];
  }

  strings(name: string): string[] {
    return this.items(name).flatMap((item) => (item.kind === 'string' ? item.value : []));
  }

  report(severity: Problem['severity'], name: string | undefined, summary: string, detail: string): void {
    if (severity === 'error') this.sound = false;
    this.call.report({
      severity,
      summary,
      detail,
      path: name === undefined ? undefined : [{ kind: 'attribute', name }],
    });
  }

  refuse(name: string, detail: string): void {
    this.report('error', name, `Invalid value for "${name}"`, detail);
  }

  /** An unknown argument may still turn out null, so it is judged when the provisioner runs. */
  requireOneOf(names: readonly string[]): void {
    const given = names.filter((name) => this.has(name));
    const certain = given.filter((name) => this.value(name)?.kind !== 'unknown');
    if (given.length > 0 && certain.length <= 1) return;
    const choices = names.map((name) => `"${name}"`).join(', ');
    this.report('error', certain[1], 'Invalid provisioner configuration', `Set exactly one of ${choices}.`);
  }
}
