import { convert, dynamicType, objectValue, stringType, tupleValue } from '../../values/index.ts';
import type { Value } from '../../values/index.ts';
import { FunctionError } from '../function.ts';
import { define, stringParameter, textOf } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import { YamlError } from './cursor.ts';
import { KEY_KINDS, YamlReader } from './reader.ts';
import type { YamlDialect } from './reader.ts';
import { resolveScalar } from './resolution.ts';

const openTofu: YamlDialect<Value> = {
  scalar(text, tag, style, line) {
    try {
      const value = resolveScalar(text, tag, style === 'quoted');
      // OpenTofu resolves a block scalar like a plain one, and then makes it a string again.
      return style === 'block' && tag === '' ? convert(value, stringType) : value;
    } catch (error) {
      throw error instanceof FunctionError ? new YamlError(error.message, line) : error;
    }
  },
  sequence: (items) => tupleValue(items),
  mapping(pairs) {
    const entries = new Map<string, Value>();
    for (const { key, keyTag, value, line } of pairs) {
      const name = convert(key, stringType);
      if (name.kind !== 'string') throw new YamlError(KEY_KINDS, line);
      if (name.value !== '<<' || keyTag !== '') entries.set(name.value, value);
      else if (value.kind !== 'object') throw new YamlError('<< merges exactly one mapping', line);
      else for (const [merged, item] of value.entries) entries.set(merged, item);
    }
    return objectValue(entries);
  },
};

export function yamlReaderFunctions(): FunctionGroup {
  return {
    yamldecode: define({
      parameters: [stringParameter('src')],
      returns: dynamicType,
      notNull: false,
      call: ([text]) => new YamlReader(textOf(text), openTofu).document(),
    }),
  };
}
