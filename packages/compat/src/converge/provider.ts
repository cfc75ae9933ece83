// Every kind as a stateless resource: checked, mended if it differs, and checked again.
import { computed, defineProvider, defineStateless, shape } from '@clusterkit/graph/internal/provider';
import type { Defined, Fields, Inputs, Operation, ProviderFactory, Shell } from '@clusterkit/graph/internal/provider';
import { ACTION, fieldKey, type Exports, type Finding, type Kind } from './kinds/kind.ts';
import { Machine } from './kinds/machine.ts';
import { kinds } from './kinds/table.ts';

const RESULTS = {
  id: computed(shape.string),
  /** What the check found wrong. A plan shows it changing to what is wanted. */
  observed: computed(shape.map(shape.string)),
  /** For `lookup`. */
  exports: computed(shape.map(shape.string)),
};

interface Difference {
  readonly name: string;
  readonly found: string | undefined;
  readonly wanted: string;
}

function unmet({ differences = {} }: Finding): Difference[] {
  return Object.entries(differences).flatMap(([name, pair]) =>
    pair && pair[0] !== pair[1] ? [{ name, found: pair[0], wanted: pair[1] }] : [],
  );
}

function observed(finding: Finding, side: 'found' | 'wanted'): Map<string, string> {
  return new Map(
    unmet(finding).flatMap(({ name, [side]: text }) => (text === undefined ? [] : [[name, text] as const])),
  );
}

function exported(exports: Exports = {}): Map<string, string> {
  return new Map(Object.entries(exports).map(([name, text]) => [fieldKey(name), text]));
}

function resourceOf(kind: Kind, host: Shell | undefined): Defined<'managed', unknown> {
  const machineOf = (operation: Operation): Machine => {
    if (host) return new Machine(host, operation);
    throw new Error('This file was loaded with no host, so it can only be validated.');
  };
  return defineStateless<Fields>({
    schema: { ...kind.schema, ...RESULTS },
    validate: (inputs) => kind.validate?.(inputs),
    async check(inputs, operation) {
      const finding = await kind.check(inputs, machineOf(operation));
      const common = { id: kind.identity && inputs[kind.identity], exports: exported(finding.exports) };
      return {
        found: { ...common, observed: observed(finding, 'found') },
        wanted: { ...common, observed: observed(finding, 'wanted') },
      };
    },
    async update(inputs: Inputs<Fields>, prior, operation) {
      const machine = machineOf(operation);
      const fromMending = await kind.mend?.(inputs, machine, prior.observed as ReadonlyMap<string, string>);
      const finding = await kind.check(inputs, machine);
      const left = unmet(finding).filter(({ name }) => name !== ACTION);
      if (left.length > 0) {
        const lines = left.map(({ name, found, wanted }) => `${name}: ${found}\nwanted: ${wanted}`);
        throw new Error(`It still has changes after apply.\n\n${lines.join('\n')}`);
      }
      // As in Converge, these tell of the check before the mending.
      const first = [...(prior.exports as ReadonlyMap<string, string>)].filter(([name]) =>
        name.startsWith('checkstatus.'),
      );
      return { exports: new Map([...exported({ ...finding.exports, ...fromMending }), ...first]) };
    },
  });
}

export function convergeProvider(host: Shell | undefined): ProviderFactory {
  return defineProvider({
    resources: Object.fromEntries(Array.from(kinds, ([type, kind]) => [type, resourceOf(kind, host)])),
  });
}
