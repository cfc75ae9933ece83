export { YamlError } from './functions/yaml/cursor.ts';
export { YamlReader, type ScalarStyle, type YamlDialect, type YamlPair } from './functions/yaml/reader.ts';
