import { listType, stringType, stringValue } from '../values/index.ts';
import type { Value } from '../values/index.ts';
import { FunctionError } from './function.ts';
import { addressText, includes, networkText, parseAddress, parseNetwork, sizeOf, unmapped } from './ip-address.ts';
import type { Network } from './ip-address.ts';
import {
  bigIntegerOf,
  define,
  integerOf,
  numberParameter,
  quoted,
  stringList,
  stringParameter,
  textFunction,
  textOf,
  textPredicate,
} from './signature.ts';
import type { FunctionGroup } from './signature.ts';

function networkOf(text: string, argument: number = 0): Network {
  const network = parseNetwork(text);
  if (network) return network;
  throw new FunctionError(`${quoted(text)} is not a network in CIDR notation, such as 10.0.0.0/16`, argument);
}

function extended(network: Network, newBits: number, argument: number): Network {
  const room = network.bits - network.length;
  if (newBits >= -network.length && newBits <= room) return { ...network, length: network.length + newBits };
  throw new FunctionError(`${networkText(network)} can be extended by at most ${room} bits, not ${newBits}`, argument);
}

function host(network: Network, number: bigint): string {
  const size = sizeOf(network);
  if (number >= size || number < -size) {
    throw new FunctionError(`${networkText(network)} has ${size} addresses, so there is no host ${number}`, 1);
  }
  return addressText({ bits: network.bits, value: network.value + (number < 0n ? size + number : number) });
}

function subnet(network: Network, newBits: number, number: bigint): string {
  const first = extended(network, newBits, 1);
  // Negative new bits shorten the prefix and keep the address, as in OpenTofu.
  const count = 1n << BigInt(Math.max(0, newBits));
  if (number < 0n || number >= count) {
    throw new FunctionError(`${newBits} new bits number the subnets from 0 to ${count - 1n}, not ${number}`, 2);
  }
  return networkText({ ...first, value: network.value + number * sizeOf(first) });
}

function consecutiveSubnets(network: Network, newBits: readonly Value[]): string[] {
  let free = network.value;
  return newBits.map((argument, index) => {
    const bits = integerOf(argument, index + 1);
    if (bits < 1 || bits > 32) throw new FunctionError('the number of new bits must be from 1 to 32', index + 1);
    const shape = extended(network, bits, index + 1);
    const size = sizeOf(shape);
    const start = ((free + size - 1n) / size) * size;
    free = start + size;
    if (free > network.value + sizeOf(network)) {
      throw new FunctionError(`${networkText(network)} has no room left for a /${shape.length}`, index + 1);
    }
    return networkText({ ...shape, value: start });
  });
}

function netmask(prefix: string): string {
  const network = networkOf(prefix);
  if (unmapped(network).bits !== 32) throw new FunctionError('only an IPv4 network has a netmask', 0);
  return addressText({ bits: network.bits, value: (1n << BigInt(network.bits)) - sizeOf(network) });
}

function contains(prefix: string, candidate: string): boolean {
  const outer = unmapped(networkOf(prefix));
  const address = parseAddress(candidate);
  const inner = unmapped(address ? { ...address, length: address.bits } : networkOf(candidate, 1));
  if (inner.bits !== outer.bits) throw new FunctionError('both arguments must be IPv4, or both IPv6');
  return includes(outer, inner);
}

export function networkFunctions(): FunctionGroup {
  return {
    cidrhost: define({
      parameters: [stringParameter('prefix'), numberParameter('hostnum')],
      returns: stringType,
      call: ([prefix, number]) => stringValue(host(networkOf(textOf(prefix)), bigIntegerOf(number, 1))),
    }),
    cidrnetmask: textFunction(['prefix'], netmask),
    cidrsubnet: define({
      parameters: [stringParameter('prefix'), numberParameter('newbits'), numberParameter('netnum')],
      returns: stringType,
      call: ([prefix, bits, number]) =>
        stringValue(subnet(networkOf(textOf(prefix)), integerOf(bits, 1), bigIntegerOf(number, 2))),
    }),
    cidrsubnets: define({
      parameters: [stringParameter('prefix')],
      variadic: numberParameter('newbits'),
      returns: listType(stringType),
      call: ([prefix, ...newBits]) => stringList(consecutiveSubnets(networkOf(textOf(prefix)), newBits)),
    }),
    cidrcontains: { ...textPredicate(['containing_prefix', 'contained_ip_or_prefix'], contains), notNull: false },
  };
}
