export interface PemBlock {
  readonly label: string;
  readonly bytes: Buffer;
}

export function encodePem(label: string, bytes: Buffer): string {
  return `-----BEGIN ${label}-----\n${bytes.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
}

/** Every block in a text, whatever stands between them. */
export function decodePem(text: string): PemBlock[] {
  return Array.from(
    text.matchAll(/-----BEGIN ([A-Z0-9 ]{1,64})-----([A-Za-z0-9+/=\s]*)-----END \1-----/g),
    (match) => ({
      label: match[1]!,
      bytes: Buffer.from(match[2]!, 'base64'),
    }),
  );
}

/** The bytes of the first block with this label. */
export function firstBlock(text: string, label: string): Buffer {
  const block = decodePem(text).find((candidate) => candidate.label === label);
  if (!block) throw new Error(`The text holds no PEM block that starts with -----BEGIN ${label}-----.`);
  return block.bytes;
}
