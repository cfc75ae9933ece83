import { shape, type Shape } from '@clusterkit/graph/provider';

/** A URL with a host and one of these schemes. */
export function urlShape(schemes: readonly string[]): Shape<string> {
  return shape.checked(shape.string, (text) => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.host && schemes.includes(url.protocol.slice(0, -1))) return undefined;
    return `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`;
  });
}
