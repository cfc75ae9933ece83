// Terraform's version constraints. They differ from npm's ranges: `~> 1.2` admits 1.5.0, and there is `!=`.
import { failure } from '@clusterkit/hcl';
import type { Range } from '@clusterkit/hcl';
import compare from 'semver/functions/compare.js';

/** The release of OpenTofu whose language we implement, and which `required_version` is checked against. */
export const languageVersion = '1.11.5';

export interface Version {
  /** As many as were written. */
  readonly segments: readonly number[];
  /** Empty for a release. */
  readonly prerelease: string;
}

const operators = ['>=', '<=', '!=', '~>', '=', '>', '<'] as const;

export interface VersionConstraint {
  readonly operator: (typeof operators)[number];
  readonly version: Version;
}

const versionPattern =
  /^v?(\d{1,15}(?:\.\d{1,15})*)(?:(?:-|(?=[a-z]))([\da-z-]+(?:\.[\da-z-]+)*))?(?:\+[\da-z-]+(?:\.[\da-z-]+)*)?$/i;

export function parseVersion(text: string): Version | undefined {
  const match = text.length <= 200 ? versionPattern.exec(text) : null;
  return match ? { segments: match[1]!.split('.').map(Number), prerelease: match[2] ?? '' } : undefined;
}

function compareSegments(a: Version, b: Version): number {
  for (let index = 0; index < Math.max(a.segments.length, b.segments.length); index++) {
    const order = (a.segments[index] ?? 0) - (b.segments[index] ?? 0);
    if (order !== 0) return order;
  }
  return 0;
}

export function compareVersions(a: Version, b: Version): number {
  // Terraform allows any number of segments, which semver does not; it orders the pre-releases.
  const tagged = ({ prerelease }: Version): string => (prerelease === '' ? '0.0.0' : `0.0.0-${prerelease}`);
  return compareSegments(a, b) || compare(tagged(a), tagged(b), { loose: true });
}

/** Reads a list such as `>= 1.2, != 1.3.0`. Throws a `DiagnosticsError` that points at `range`. */
export function parseConstraints(text: string, range?: Range): VersionConstraint[] {
  return text.split(',').map((part) => {
    const clause = part.trim();
    const operator = operators.find((candidate) => clause.startsWith(candidate));
    const version = parseVersion(clause.slice(operator?.length ?? 0).trim());
    if (version !== undefined) return { operator: operator ?? '=', version };
    const detail = `${JSON.stringify(clause)} is not a version constraint. Write a version after one of ${operators.join(' ')}, and put commas between constraints, as in ">= 1.2, < 2.0".`;
    throw failure('invalid-version-constraint', 'Invalid version constraint', detail, range);
  });
}

/** The order of constraints on one version. */
const OPERATOR_ORDER = ['>', '>=', '=', '~>', '<=', '<', '!='];

/** OpenTofu's normal form, without which it refuses a lock file: whole versions, the lowest first, each once. */
export function constraintsText(constraints: readonly VersionConstraint[]): string {
  const rank = ({ operator, version }: VersionConstraint): number =>
    OPERATOR_ORDER.indexOf(operator) + (operator === '~>' && version.segments.length < 3 ? 0.5 : 0);
  const sorted = constraints.toSorted((a, b) => compareVersions(a.version, b.version) || rank(a) - rank(b));
  const clauses = sorted.map(({ operator, version: { segments, prerelease } }) => {
    const numbers = [...segments, 0, 0].slice(0, operator === '~>' && segments.length < 3 ? 2 : 3).join('.');
    return `${operator === '=' ? '' : `${operator} `}${numbers}${prerelease && `-${prerelease}`}`;
  });
  return [...new Set(clauses)].join(', ');
}

function meets(candidate: Version, { operator, version }: VersionConstraint): boolean {
  const order = compareVersions(candidate, version);
  if (operator === '=') return order === 0;
  if (operator === '!=') return order !== 0;
  // A range admits a pre-release only when it names a pre-release of the same version.
  if (candidate.prerelease !== '' && (version.prerelease === '' || compareSegments(candidate, version) !== 0)) {
    return false;
  }
  switch (operator) {
    case '>':
      return order > 0;
    case '>=':
      return order >= 0;
    case '<':
      return order < 0;
    case '<=':
      return order <= 0;
    case '~>':
      return (
        order >= 0 &&
        (version.prerelease === '' || candidate.prerelease !== '') &&
        version.segments.slice(0, -1).every((segment, index) => segment === (candidate.segments[index] ?? 0))
      );
  }
}

/** Text that is no version meets no constraint. */
export function allows(constraints: readonly VersionConstraint[], version: string): boolean {
  const candidate = parseVersion(version);
  return candidate !== undefined && constraints.every((constraint) => meets(candidate, constraint));
}

/** The newest allowed version. A pre-release is chosen only when a constraint asks for exactly it. */
export function newestAllowed(
  constraints: readonly VersionConstraint[],
  versions: Iterable<string>,
): string | undefined {
  const exact = constraints.some(({ operator }) => operator === '=');
  let best: { text: string; version: Version } | undefined;
  for (const text of versions) {
    const version = parseVersion(text);
    if (version === undefined || (version.prerelease !== '' && !exact) || !allows(constraints, text)) continue;
    if (best === undefined || compareVersions(version, best.version) > 0) best = { text, version };
  }
  return best?.text;
}
