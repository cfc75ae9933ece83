import { FunctionError, type HclFunction, type Parameter } from '@clusterkit/hcl';
import type { Packed, Reply, WireEntry, WireParameter } from './messages.ts';
import type { Protocol } from './protocol.ts';
import { typeOf } from './wire-schema.ts';
import { packValue, unpackValue } from './wire-value.ts';

function parameterOf({ name = '', type, allowNull, allowUnknown }: WireParameter): Parameter {
  return { name, type: typeOf(type), allowNull, allowUnknown, allowDynamicType: allowNull || allowUnknown };
}

function ask(protocol: Protocol, name: string, packed: readonly Packed[]): Reply {
  try {
    return protocol.sendAndWait('CallFunction', { name, arguments: packed });
  } catch (error) {
    throw new FunctionError((error as Error).message);
  }
}

export function bridgedFunction(protocol: Protocol, { name, content = new Uint8Array() }: WireEntry): HclFunction {
  const signature = protocol.decode('Signature', content);
  const parameters = signature.parameters?.map(parameterOf) ?? [];
  const variadic = signature.variadic && parameterOf(signature.variadic);
  const returns = typeOf(signature.result.type);
  return {
    parameters,
    variadic,
    returns,
    call(args) {
      const packed = args.map((value, index) => packValue(value, (parameters[index] ?? variadic!).type));
      const { value, refusal } = ask(protocol, name, packed);
      if (!refusal) return unpackValue(value, returns);
      const { text = 'the provider gave no reason', argument = args.length } = refusal;
      throw new FunctionError(text.replace(/\.$/, ''), argument < args.length ? argument : undefined);
    },
  };
}
