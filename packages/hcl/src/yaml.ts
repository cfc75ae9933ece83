export { YamlError } from './functions/yaml/cursor.ts';
export { YamlReader, type ScalarStyle, type YamlDialect, type YamlPair } from './functions/yaml/reader.ts';
export { isList, isMapping, TYPED_SCALAR, writeYaml, type Mapping, type Tree } from './functions/yaml/layout.ts';
export { NULL_SCALAR } from './functions/yaml/scalars.ts';
