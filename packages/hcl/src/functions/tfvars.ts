import { Diagnostics } from '../diagnostics/index.ts';
import { createScope } from '../eval/index.ts';
import { isName, parse } from '../syntax/index.ts';
import { dynamicType, objectValue, stringType, stringValue, unknownValue } from '../values/index.ts';
import type { Value } from '../values/index.ts';
import { failOnError } from './embedded.ts';
import { FunctionError } from './function.ts';
import type { HclFunction } from './function.ts';
import { attributesToHcl, valueToHcl } from './hcl-text.ts';
import { anyParameter, define, quoted, stringParameter, textOf } from './signature.ts';
import type { FunctionGroup } from './signature.ts';

function decode(text: string): Value {
  const diagnostics = new Diagnostics();
  const attributes = parse({ name: 'the content', text }, diagnostics).justAttributes(diagnostics);
  const scope = createScope();
  const value = objectValue(
    Array.from(attributes, ([name, { expression }]) => [name, expression.evaluate(scope, diagnostics)]),
  );
  failOnError(diagnostics);
  return value;
}

function encode(value: Value): string {
  if (value.kind !== 'object') throw new FunctionError('an object is required', 0);
  for (const key of value.entries.keys()) {
    if (!isName(key)) throw new FunctionError(`the key ${quoted(key)} cannot be the name of a variable`, 0);
  }
  return attributesToHcl(value.entries);
}

function encoder(name: string, write: (value: Value) => string): HclFunction {
  return define({
    parameters: [anyParameter(name)],
    returns: stringType,
    notNull: false,
    call: ([value]) => (value.whollyKnown ? stringValue(write(value)) : unknownValue(stringType)),
  });
}

export function tfvarsFunctions(): FunctionGroup {
  return {
    decode_tfvars: define({
      parameters: [stringParameter('content')],
      returns: dynamicType,
      notNull: false,
      call: ([text]) => decode(textOf(text)),
    }),
    encode_tfvars: encoder('input', encode),
    encode_expr: encoder('expr', valueToHcl),
  };
}
