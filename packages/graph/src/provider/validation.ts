import { numberValue, pathText, type Path, type SequenceValue, type Value } from '@clusterkit/hcl';
import type { FieldList } from './field.ts';
import type { Call, Problem } from './provider.ts';
import { attributeOf, type Refuse } from './shape.ts';

/** Thrown by a provider's code to blame one argument, so that users see its file and line. */
export class ArgumentError extends Error {
  override readonly name: string = 'ArgumentError';
  readonly problem: Problem;

  constructor(argument: string | Path, summary: string, detail: string) {
    super(`${summary}: ${detail}`);
    this.problem = {
      severity: 'error',
      summary,
      detail,
      path: typeof argument === 'string' ? pathTo(argument) : argument,
    };
  }
}

export function pathTo(name: string, parent: Path = []): Path {
  return [...parent, { kind: 'attribute', name }];
}

export interface Combinations<Name extends string = string> {
  readonly exactlyOneOf?: readonly Name[];
  readonly atLeastOneOf?: readonly Name[];
}

/** Checks what the schema says of the known parts of `config`. Values may be secret, so no message quotes one. */
export function checkArguments(fields: FieldList, rules: Combinations, config: Value, call: Call): boolean {
  if (config.kind !== 'object') return true;
  let sound = true;
  const report = (summary: string, detail: string, path: Path | undefined, unimplemented?: boolean): void => {
    sound = false;
    call.report({ severity: 'error', summary, detail, path, ...(unimplemented && { unimplemented }) });
  };
  const refuse: Refuse = (path, requirement, unimplemented) =>
    report('Invalid argument value', `The argument ${pathText(path).slice(1)} ${requirement}.`, path, unimplemented);
  checkBlock(fields, config, [], refuse);
  for (const names of [rules.exactlyOneOf, rules.atLeastOneOf]) {
    if (names === undefined) continue;
    const amount = names === rules.exactlyOneOf ? 'exactly' : 'at least';
    const remedy = `Set ${amount} one of ${names.join(', ')}.`;
    const given = names.filter((name) => isSet(attributeOf(config, name)));
    if (names.every((name) => isUnset(attributeOf(config, name)))) {
      report('Missing argument', remedy, undefined);
    } else if (amount === 'exactly' && given.length > 1) {
      report('Conflicting arguments', remedy, pathTo(given[1]!));
    }
  }
  return sound;
}

/** An unknown is neither set nor unset. */
const isSet = (value: Value): boolean => value.kind !== 'unknown' && !isUnset(value);
const isUnset = (value: Value): boolean => value.kind === 'null';

function checkBlock(fields: FieldList, config: Value, parent: Path, refuse: Refuse): void {
  if (config.kind !== 'object') return;
  for (const [name, field] of fields) {
    const value = attributeOf(config, name);
    if (value.kind === 'null' && field.required) refuse(pathTo(name, parent), 'is required, and must not be null');
    if (!isSet(value)) continue;

    const path = pathTo(name, parent);
    if (field.origin === 'computed') {
      refuse(path, 'is decided by the provider, and cannot be set');
    } else if (!field.nested) {
      field.shape.inspect?.(value, path, refuse);
    } else if (field.nested.nesting === 'single') {
      checkBlock(field.nested.fields, value, path, refuse);
    } else {
      for (const [index, item] of (value as SequenceValue).items.entries()) {
        const key = value.kind === 'set' ? item : numberValue(index);
        checkBlock(field.nested.fields, item, [...path, { kind: 'index', key }], refuse);
      }
    }

    const rival = field.conflictsWith?.find((other) => isSet(attributeOf(config, other)));
    if (rival !== undefined) refuse(path, `cannot be set together with ${rival}`);
    const missing = field.requires?.find((other) => isUnset(attributeOf(config, other)));
    if (missing !== undefined) refuse(path, `needs ${missing} to be set too`);
  }
}
