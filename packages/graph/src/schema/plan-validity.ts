// A provider's plan must follow the configuration. Messages name places and never values, which may be secret.
import { attributeStep, hasKnownLength, identical, isMapping, nullValue, pathText } from '@clusterkit/hcl/internal';
import type { Path, Value } from '@clusterkit/hcl/internal';
import type { AttributeSchema, BlockSchema } from '../provider/schema.ts';
import { elementAt, elementPath, elementsOf, holdsOne, memberOf, type Nested } from './nesting.ts';

export type Report = (path: Path, problem: string) => void;

export function collectViolations(check: (report: Report) => void): string[] {
  const violations: string[] = [];
  check((path, problem) => violations.push(`${pathText(path) || 'the object'}: ${problem}`));
  return violations;
}

interface Versions {
  readonly prior: Value;
  readonly config: Value;
  readonly planned: Value;
}

const members = ({ prior, config, planned }: Versions, name: string): Versions => ({
  prior: memberOf(prior, name),
  config: memberOf(config, name),
  planned: memberOf(planned, name),
});

function checkNested(nested: Nested, versions: Versions, path: Path, report: Report): void {
  const { prior, config, planned } = versions;
  if (holdsOne(nested)) return checkObject(nested.block, versions, path, report);
  if (planned.kind === 'unknown') return report(path, 'planned as unknown, though it is configured');
  if (planned.kind === 'null') return report(path, 'planned as null instead of as a collection');
  const elements = elementsOf(planned);
  if (nested.nesting === 'set') {
    if (elements.some(([, { kind }]) => kind === 'unknown')) report(path, 'a whole element is planned as unknown');
    return;
  }
  const count = elementsOf(config).length;
  if (elements.length !== count)
    return report(path, `${elements.length} elements are planned, but ${count} are configured`);
  for (const [key, element] of elements) {
    const written = elementAt(config, key);
    if (!written) return report(path, 'a key is planned that is not configured');
    const inner = { prior: elementAt(prior, key) ?? nullValue(), config: written, planned: element };
    checkObject(nested.block, inner, typeof key === 'number' ? elementPath(path, key) : path, report);
  }
}

function checkAttribute(attribute: AttributeSchema, versions: Versions, path: Path, report: Report): void {
  const { prior, config, planned } = versions;
  if (attribute.computed && (!attribute.optional || config.kind === 'null')) return;
  if (planned.kind === 'null' && (config.kind === 'null' || attribute.writeOnly)) return;
  if (identical(planned, config)) return;
  if (config.kind === 'null') return report(path, 'a value is planned, but it is neither configured nor computed');
  // The provider may decide that a new spelling means the same as the old.
  if (prior.kind !== 'null' && identical(planned, prior)) return;
  if (!attribute.nested) return report(path, 'the planned value is neither the configured one nor the prior one');
  if (config.kind === 'unknown') return report(path, 'a value is planned, though the configured one is unknown');
  const exactSets = planned.kind === 'set' && hasKnownLength(planned) && hasKnownLength(config);
  if (exactSets && elementsOf(planned).length !== elementsOf(config).length) {
    return report(path, 'the plan and the configuration differ in their number of elements');
  }
  checkNested(attribute.nested, versions, path, report);
}

function checkObject(block: BlockSchema, versions: Versions, path: Path, report: Report): void {
  const { config, planned } = versions;
  if (!isMapping(config) || !isMapping(planned)) {
    const state = ({ kind }: Value): string => (kind === 'null' ? 'absent' : kind === 'unknown' ? kind : 'present');
    if (config.kind !== planned.kind) report(path, `planned as ${state(planned)}, but configured as ${state(config)}`);
    return;
  }
  for (const [name, attribute] of block.attributes) {
    checkAttribute(attribute, members(versions, name), [...path, attributeStep(name)], report);
  }
  for (const [name, nested] of block.blocks) {
    const inner = members(versions, name);
    const innerPath = [...path, attributeStep(name)];
    if (identical(inner.planned, inner.config)) continue;
    if (inner.config.kind === 'unknown') report(innerPath, 'blocks are planned, though their for_each is unknown');
    else checkNested(nested, inner, innerPath, report);
  }
}

/** Empty when the plan is valid. */
export function planViolations(block: BlockSchema, prior: Value, config: Value, planned: Value): string[] {
  return collectViolations((report) => checkObject(block, { prior, config, planned }, [], report));
}
