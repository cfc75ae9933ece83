import { computed, defineResource, optional, shape } from '@clusterkit/graph/provider';
import {
  isJsonObject,
  mapType,
  objectValue,
  stringType,
  unknownValue,
  valueFromJson,
  type Value,
} from '@clusterkit/hcl/internal';

export const terraformData = defineResource({
  residence: 'state',
  schema: {
    input: optional(shape.any),
    output: computed(shape.any, { copyOf: 'input' }),
    triggers_replace: optional(shape.any, { replace: true }),
    id: computed(shape.string),
  },
  plan(draft): void {
    const creating = draft.get('id').kind === 'unknown';
    if (creating) draft.set('id', unknownValue(stringType, { notNull: true }));
    if (!draft.changed('input')) return;
    const input = draft.get('input');
    draft.set('output', creating && input.kind === 'null' ? input : unknownValue(input.type));
  },
  create: ({ input }) => ({ id: crypto.randomUUID(), output: input as Value }),
  update: ({ input }) => ({ output: input as Value }),
  import: (id) => ({ id }),
  move({ type, attributes }) {
    if (type !== 'null_resource' || !isJsonObject(attributes)) return undefined;
    const triggers = valueFromJson(attributes['triggers'] ?? null, mapType(stringType));
    return {
      id: attributes['id'] as string,
      triggers_replace: triggers.kind === 'map' ? objectValue(triggers.entries) : null,
    };
  },
});
