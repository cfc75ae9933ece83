export * from './function.ts';
export { typeText, valueToHcl } from './hcl-text.ts';
export {
  addressText as ipAddressText,
  includes as ipNetworkContains,
  parseAddress as parseIpAddress,
  parseNetwork as parseIpNetwork,
  sizeOf as ipNetworkSize,
} from './ip-address.ts';
export type { Network as IpNetwork } from './ip-address.ts';
export { functionNames } from './names.ts';
export { loadFunctions, terraformProviderFunctions } from './table.ts';
export { formatTimestamp, parseDuration, parseTimestamp, wallClock } from './timestamp.ts';
export type { Timestamp } from './timestamp.ts';
