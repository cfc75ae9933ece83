// Schemas in a saved plan, so that it can be shown without starting a provider.
import type { Json } from '@clusterkit/hcl';
import type { AttributeSchema, BlockSchema, NestedBlockSchema, ResourceSchema } from '../provider/schema.ts';
import { definedFields, mapFromJson, mapToJson, objectIn } from '../state/fields.ts';
import type { ValueReader, ValueWriter } from './value-format.ts';

export function schemaToJson({ block, ...plain }: ResourceSchema, writer: ValueWriter): Json {
  return definedFields({ ...plain, block: blockToJson(block, writer) });
}

function blockToJson({ attributes, blocks }: BlockSchema, writer: ValueWriter): Json {
  const nestedToJson = ({ block, ...plain }: NestedBlockSchema): Json =>
    definedFields({ ...plain, block: blockToJson(block, writer) });
  return {
    attributes: mapToJson(attributes, ({ type, nested, ...plain }) =>
      definedFields({
        ...plain,
        description: undefined,
        type: writer.type(type),
        nested: nested && nestedToJson(nested),
      }),
    ),
    blocks: mapToJson(blocks, nestedToJson),
  };
}

// The plain fields are taken on trust: the file's checksum has shown that they are what we wrote.
export function schemaFromJson(json: Json, reader: ValueReader): ResourceSchema {
  const { block, ...plain } = objectIn(json, 'schemas');
  return { ...plain, block: blockFromJson(block, reader) } as ResourceSchema;
}

function blockFromJson(json: Json | undefined, reader: ValueReader): BlockSchema {
  const nestedFromJson = (nested: Json): NestedBlockSchema => {
    const { block, ...plain } = objectIn(nested, 'blocks');
    return { ...plain, block: blockFromJson(block, reader) } as NestedBlockSchema;
  };
  const attributeFromJson = (attribute: Json): AttributeSchema => {
    const { type, nested, ...plain } = objectIn(attribute, 'attributes');
    return { ...plain, type: reader.type(type), nested: nested === undefined ? undefined : nestedFromJson(nested) };
  };
  const { attributes, blocks } = objectIn(json, 'block');
  return {
    attributes: mapFromJson(attributes, 'attributes', attributeFromJson),
    blocks: mapFromJson(blocks, 'blocks', nestedFromJson),
  };
}
