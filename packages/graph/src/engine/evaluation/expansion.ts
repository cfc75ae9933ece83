import { nullValue, objectValue, tupleValue, unknownValue, type Type, type Value } from '@clusterkit/hcl';
import { moduleText, type InstanceKey, type ModuleStep } from '../../address.ts';
import type { Repetition } from '../../module.ts';
import type { Place } from '../graph/nodes.ts';
import type { Member } from './repetition.ts';

/** The instances of one resource or module call. Its value is built once and shared by every reference. */
export class Expansion {
  readonly members: readonly Member[];
  private readonly kind: Repetition['kind'] | undefined;
  private readonly type: Type;
  private readonly values: (Value | undefined)[] = [];
  private whole: Value | undefined;

  constructor(kind: Repetition['kind'] | undefined, members: readonly Member[], type: Type) {
    this.kind = kind;
    this.members = members;
    this.type = type;
  }

  set(index: number, value: Value): void {
    while (this.values.length < index) this.values.push(undefined);
    this.values[index] = value;
    this.whole = undefined;
  }

  at(index: number): Value | undefined {
    return this.values[index];
  }

  get value(): Value {
    return (this.whole ??= this.build());
  }

  // An instance has no value when a targeted or refresh-only run left it out. OpenTofu then leaves it out too.
  private build(): Value {
    const { members, values, type } = this;
    switch (this.kind) {
      case 'count':
        return tupleValue(values.map((value) => value ?? unknownValue(type)));
      case 'for_each':
        return objectValue(
          values.flatMap((value, index) => (value ? [[String(members[index]!.key), value] as const] : [])),
        );
      case 'enabled':
        return values[0] ?? nullValue(type);
      case undefined:
        return values[0] ?? unknownValue(type);
    }
  }
}

/** One instance of a module, with the values worked out in it so far, by the names in `Place.nodes`. */
export interface ModuleInstance {
  readonly place: Place;
  readonly parent: ModuleInstance | undefined;
  readonly member: Member;
  readonly steps: readonly ModuleStep[];
  /** What goes before a name declared here, such as `module.a["x"].`. */
  readonly prefix: string;
  readonly values: Map<string, Value>;
  readonly expansions: Map<string, Expansion>;
  readonly children: Map<string, Map<InstanceKey, ModuleInstance>>;
}

export const modulePrefix = (steps: readonly ModuleStep[]): string => (steps.length > 0 ? `${moduleText(steps)}.` : '');

export function newModuleInstance(place: Place, parent: ModuleInstance | undefined, member: Member): ModuleInstance {
  const steps = parent && place.caller ? [...parent.steps, { name: place.caller.call.name, key: member.key }] : [];
  const prefix = modulePrefix(steps);
  return { place, parent, member, steps, prefix, values: new Map(), expansions: new Map(), children: new Map() };
}
