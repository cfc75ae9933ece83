import { bytesOf, encode, itemsOf, oid, oidOf, primitive, sequence, setOf, tags, type Der } from './der.ts';

/** In the order in which they are encoded. */
const parts = [
  ['country', '2.5.4.6', 'C'],
  ['province', '2.5.4.8', 'ST'],
  ['locality', '2.5.4.7', 'L'],
  ['streetAddress', '2.5.4.9', 'STREET'],
  ['postalCode', '2.5.4.17', 'POSTALCODE'],
  ['organization', '2.5.4.10', 'O'],
  ['organizationalUnit', '2.5.4.11', 'OU'],
  ['commonName', '2.5.4.3', 'CN'],
  ['serialNumber', '2.5.4.5', 'SERIALNUMBER'],
  ['emailAddress', '1.2.840.113549.1.9.1', undefined],
] as const;

/** A distinguished name. A part may repeat, as `organization` does for a Kubernetes user's groups. */
export type Name = { readonly [Part in (typeof parts)[number][0]]?: string | readonly string[] };

function directoryString(text: string): Der {
  const printable = /^[A-Za-z0-9 '()+,\-./:=?]*$/.test(text);
  return primitive(printable ? tags.printableString : tags.utf8String, Buffer.from(text));
}

export function ia5Bytes(text: string, what: string): Buffer {
  if (Buffer.byteLength(text) !== text.length) throw new Error(`${what} must be ASCII. Use Punycode for a domain.`);
  return Buffer.from(text);
}

export function encodeName(name: Name): Der {
  return sequence(
    parts.map(([part, type]) => {
      const values = [name[part] ?? []].flat().map((text) => {
        if (part !== 'emailAddress') return directoryString(text);
        return primitive(tags.ia5String, ia5Bytes(text, 'An email address'));
      });
      return values.length === 0 ? undefined : setOf(values.map((value) => sequence([oid(type), value])));
    }),
  );
}

function attributesOf(name: Der): { type: string; text: string }[] {
  return itemsOf(name)
    .flatMap(itemsOf)
    .map((attribute) => {
      const [type, value] = itemsOf(attribute);
      // node-forge has decoded a BMPString already.
      if (value?.type === tags.bmpString) return { type: oidOf(type), text: value.value as string };
      return {
        type: oidOf(type),
        text: bytesOf(value).toString(value?.type === tags.teletexString ? 'latin1' : 'utf8'),
      };
    });
}

/** Attributes that a `Name` has no part for are left out. */
export function decodeName(name: Der): Name {
  const attributes = attributesOf(name);
  return Object.fromEntries(
    parts
      .map(([part, type]) => [part, attributes.filter((found) => found.type === type).map(({ text }) => text)] as const)
      .filter(([, values]) => values.length > 0),
  );
}

/** RFC 2253 text, in the order that Go gives: known attributes by kind, then the others in hexadecimal. */
export function nameText(name: Der): string {
  const attributes = attributesOf(name);
  const labelled = parts.filter(([, , label]) => label !== undefined);
  const others = attributes
    .filter(({ type }) => !labelled.some(([, known]) => known === type))
    .map(({ type, text }) => `${type}=#${encode(directoryString(text)).toString('hex')}`);
  const known = labelled.map(([part, type, label]) => {
    const values = attributes.filter((found) => found.type === type);
    const shown = part === 'commonName' || part === 'serialNumber' ? values.slice(-1) : values;
    return shown.map(({ text }) => `${label}=${text.replace(/[,+"\\<>;]|^[ #]| $/g, '\\$&')}`).join('+');
  });
  return [...others, ...known.filter((text) => text !== '')].reverse().join(',');
}
