import {
  computed,
  defineDataSource,
  defineProvider,
  defineResource,
  optional,
  shape,
  type Provider,
  type ProviderContext,
} from '@clusterkit/graph/provider';
import { newestMajor } from '../pins.ts';
import { keepers, stringMap } from '../triggers.ts';

/** A non-negative 63-bit number. */
function randomId(): string {
  return String(crypto.getRandomValues(new BigUint64Array(1))[0]! >> 1n);
}

const nullResource = defineResource({
  residence: 'state',
  schema: { triggers: keepers, id: computed(shape.string) },
  create: () => ({ id: randomId() }),
});

const nullDataSource = defineDataSource({
  deprecated: 'Use locals or terraform_data instead.',
  schema: {
    inputs: optional(stringMap),
    outputs: computed(shape.nullable(stringMap)),
    random: computed(shape.string),
    has_computed_default: optional(shape.string, { default: 'default' }),
    id: computed(shape.string, { deprecated: 'It is always "static".' }),
  },
  read: ({ inputs }) => ({ outputs: inputs, random: randomId(), id: 'static' }),
});

export function provider(context: ProviderContext): Provider {
  newestMajor(context, 'null', { 1: 0, 2: 1, 3: 3 });
  return defineProvider({
    resources: { null_resource: nullResource },
    dataSources: { null_data_source: nullDataSource },
  })(context);
}
