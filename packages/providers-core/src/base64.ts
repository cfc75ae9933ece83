/** Undefined unless `text` is base64 or, unpadded, base64url. `Buffer.from` would skip what it does not understand. */
export function decodeBase64(text: string, encoding: 'base64' | 'base64url' = 'base64'): Buffer | undefined {
  const joined = text.replace(/[\r\n]/g, '');
  const valid =
    encoding === 'base64'
      ? joined.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(joined)
      : joined.length % 4 !== 1 && /^[\w-]*$/.test(joined);
  return valid ? Buffer.from(joined, encoding) : undefined;
}

/** The value of an Authorization header. */
export function basicAuthorization(user: string, password: string = ''): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}
