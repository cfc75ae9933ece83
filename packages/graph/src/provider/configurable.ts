import type { Value } from '@clusterkit/hcl';
import { blockSchema, listFields, objectShape, type Fields, type Inputs } from './field.ts';
import type { ProviderContext } from './provider.ts';
import type { BlockSchema } from './schema.ts';

export type Surroundings = Pick<ProviderContext, 'directory' | 'env'>;

/** What one block of settings opens, such as a backend. It fails with an error whose message users may read. */
export interface Configurable<Opened> {
  readonly schema: BlockSchema;
  open(config: Value, surroundings: Surroundings): Promise<Opened>;
}

/** Loaders by the block's type, so that only the one in use is loaded. */
export type ConfigurableTable<Opened> = ReadonlyMap<string, () => Promise<Configurable<Opened>>>;

export interface ConfigurableDefinition<F extends Fields, Opened> {
  readonly schema: F;
  /** Arguments that are taken only while they are off or empty, each with what to do in its place. */
  readonly refused?: Readonly<Partial<Record<NoInfer<keyof F>, string>>>;
  open(inputs: NoInfer<Inputs<F>>, surroundings: Surroundings): Opened | Promise<Opened>;
}

export function defineConfigurable<F extends Fields, Opened>(
  definition: ConfigurableDefinition<F, Opened>,
): Configurable<Opened> {
  const fields = listFields(definition.schema);
  const whole = objectShape(
    fields.map(([name, field]) => [name, { ...field, shape: { ...field.shape, nullable: true } }]),
  );
  return {
    schema: blockSchema(fields),
    async open(config, surroundings) {
      whole.inspect?.(config, [], ([step], requirement) => {
        throw new Error(`The argument "${step?.kind === 'attribute' ? step.name : ''}" ${requirement}.`);
      });
      const inputs = whole.decode(config);
      for (const [name, remedy] of Object.entries(definition.refused ?? {})) {
        const given = inputs[name];
        if (Array.isArray(given) ? given.length > 0 : given)
          throw new Error(`The argument "${name}" is not supported. ${String(remedy)}`);
      }
      return definition.open(inputs as Inputs<F>, surroundings);
    },
  };
}

/** For an argument that may come from several places, and so is optional in the schema. */
export function needed(name: string, value: string | null | undefined): string {
  if (value) return value;
  throw new Error(`The argument "${name}" is required, and must not be empty.`);
}
