import asn1 from 'node-forge/lib/asn1.js';

/** One ASN.1 value. The contents of a primitive are bytes, one to a character. */
export interface Der {
  readonly tagClass: number;
  readonly type: number;
  readonly constructed: boolean;
  readonly value: string | readonly Der[];
}

export const tags = {
  boolean: 1,
  integer: 2,
  bitString: 3,
  octetString: 4,
  null: 5,
  oid: 6,
  utf8String: 12,
  sequence: 16,
  set: 17,
  printableString: 19,
  teletexString: 20,
  ia5String: 22,
  utcTime: 23,
  generalizedTime: 24,
  bmpString: 30,
} as const;

const universal = 0;
const contextSpecific = 0x80;

function build(tagClass: number, type: number, contents: Buffer | readonly Der[]): Der {
  return Buffer.isBuffer(contents)
    ? { tagClass, type, constructed: false, value: contents.toString('latin1') }
    : { tagClass, type, constructed: true, value: contents };
}

export const primitive = (type: number, contents: Buffer): Der => build(universal, type, contents);
export const tagged = (number: number, contents: Buffer | readonly Der[]): Der =>
  build(contextSpecific, number, contents);
export const sequence = (items: readonly (Der | undefined)[]): Der =>
  build(
    universal,
    tags.sequence,
    items.filter((item) => item !== undefined),
  );
export const setOf = (items: readonly Der[]): Der =>
  build(
    universal,
    tags.set,
    items.toSorted((a, b) => encode(a).compare(encode(b))),
  );
export const oid = (dotted: string): Der =>
  primitive(tags.oid, Buffer.from(asn1.oidToDer(dotted).getBytes(), 'latin1'));
export const octetString = (bytes: Buffer): Der => primitive(tags.octetString, bytes);
export const bitString = (bytes: Buffer, unusedBits: number = 0): Der =>
  primitive(tags.bitString, Buffer.concat([Buffer.of(unusedBits), bytes]));
export const trueValue = (): Der => primitive(tags.boolean, Buffer.of(0xff));

/** Big-endian, with a leading zero where the top bit would read as a sign. */
function signedBytes(nonNegative: bigint): Buffer {
  const hex = nonNegative.toString(16);
  const bytes = Buffer.from(hex.length % 2 === 1 ? `0${hex}` : hex, 'hex');
  return bytes[0]! >= 0x80 ? Buffer.concat([Buffer.of(0), bytes]) : bytes;
}

export const integer = (nonNegative: bigint | number): Der => primitive(tags.integer, signedBytes(BigInt(nonNegative)));

/** RFC 5280 wants two-digit years up to 2049. */
export function time(date: Date): Der {
  const year = date.getUTCFullYear();
  if (!(year >= 0 && year <= 9999)) throw new RangeError('A certificate cannot be valid past the year 9999.');
  const digits = `${date.toISOString().slice(0, 19).replace(/\D/g, '')}Z`;
  return year >= 1950 && year < 2050
    ? primitive(tags.utcTime, Buffer.from(digits.slice(2)))
    : primitive(tags.generalizedTime, Buffer.from(digits));
}

function toForge({ tagClass, type, constructed, value }: Der): asn1.Asn1 {
  return asn1.create(tagClass, type, constructed, typeof value === 'string' ? value : value.map(toForge));
}

export function encode(node: Der): Buffer {
  return Buffer.from(asn1.toDer(toForge(node)).getBytes(), 'latin1');
}

export function decode(bytes: Buffer): Der {
  // The published types know only an older form of the options.
  const options = { decodeBitStrings: false } as unknown as boolean;
  return asn1.fromDer(bytes.toString('latin1'), options);
}

export function itemsOf(node: Der | undefined): readonly Der[] {
  if (node === undefined || typeof node.value === 'string') throw new Error('The ASN.1 structure is incomplete.');
  return node.value;
}

export function bytesOf(node: Der | undefined): Buffer {
  if (typeof node?.value !== 'string') throw new Error('The ASN.1 structure is incomplete.');
  return Buffer.from(node.value, 'latin1');
}

export function isTagged(node: Der | undefined, number: number): boolean {
  return node?.tagClass === contextSpecific && node.type === number;
}

export function oidOf(node: Der | undefined): string {
  return asn1.derToOid(bytesOf(node).toString('latin1'));
}

export function integerOf(node: Der | undefined): bigint {
  const bytes = bytesOf(node);
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x0${bytes.toString('hex')}`));
}
