import type { Api, Method } from '../discovery/index.ts';

export interface Route {
  /** Such as `firewalls.insert`. */
  readonly name: string;
  readonly method: Method;
  /** The values of the path's placeholders, in order. */
  readonly ids: readonly string[];
  /** The path without its version and custom verb. Still percent-encoded only where a segment holds a slash. */
  readonly path: string;
}

interface Candidate {
  readonly name: string;
  readonly method: Method;
  readonly literals: readonly string[];
  pattern?: RegExp;
}

const groupOf = (http: string, path: string): string => `${http} ${path.split('/').length}`;
const literalLength = ({ literals }: Candidate): number => literals.join('').length;

/** Finds the method that a request is for. Paths start after the API's version. */
export function routerFor(api: Api): (http: string, path: string) => Route | undefined {
  const groups = new Map<string, Candidate[]>();
  for (const [name, method] of Object.entries(api.methods)) {
    const template = (method.flatPath ?? method.path).slice(api.servicePath ? 0 : api.version.length + 1);
    const group = groupOf(method.http, template);
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group)!.push({ name, method, literals: template.split(/\{[^}]+\}/) });
  }
  // `images/family/F` must win over a longer path's placeholders, and `x:enable` over `x`.
  for (const group of groups.values()) group.sort((left, right) => literalLength(right) - literalLength(left));
  return (http, path) => {
    for (const candidate of groups.get(groupOf(http, path)) ?? []) {
      const { name, method, literals } = candidate;
      const match = (candidate.pattern ??= new RegExp(`^${literals.join('([^/]+)')}$`)).exec(path);
      if (!match) continue;
      const ids = match.slice(1).map(decodeURIComponent);
      const filled = literals.map(
        (literal, index) => literal.replace(/:\w+$/, '') + (ids[index]?.replaceAll('/', '%2F') ?? ''),
      );
      return { name, method, ids, path: filled.join('') };
    }
    return undefined;
  };
}
