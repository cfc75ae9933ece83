import type { Attribute, Block, BodyShape, Diagnostics } from '@clusterkit/hcl';
import { selectorFromTraversal } from '../address-syntax.ts';
import { selectorText } from '../address.ts';
import { constantValue, place, staticTraversal } from '../terraform/arguments.ts';
import { emptyBody } from '../terraform/bodies.ts';
import { lowerProvider } from '../terraform/provider.ts';
import type { Override, Overrides, TestProvider, Values } from './suite.ts';

const targetForms: ReadonlyMap<string, string> = new Map([
  ['override_resource', 'TYPE.NAME'],
  ['override_data', 'data.TYPE.NAME'],
  ['override_module', 'module.NAME'],
]);

export const overrideBlocks: readonly [string, string[]][] = Array.from(targetForms.keys(), (type) => [type, []]);

const mockShape: BodyShape = {
  attributes: ['alias', 'for_each'],
  blocks: new Map([
    ['mock_resource', ['type']],
    ['mock_data', ['type']],
    ['override_resource', []],
    ['override_data', []],
  ]),
};

/** Keeps the first block of each key, and reports the others. */
export function distinct<Item>(
  entries: readonly (readonly [key: string, block: Block, item: Item])[],
  diagnostics: Diagnostics,
): Map<string, Item> {
  const blocks = new Map<string, Block>();
  const items = new Map<string, Item>();
  for (const [key, block, item] of entries) {
    const first = blocks.get(key);
    if (first) {
      const detail = `It repeats the one at ${place(first.headerRange)}. Remove one, or join them.`;
      diagnostics.error('duplicate-declaration', `Duplicate ${block.type} block`, detail, block.headerRange);
      continue;
    }
    blocks.set(key, block);
    items.set(key, item);
  }
  return items;
}

function constantObject(attribute: Attribute | undefined, diagnostics: Diagnostics): Values {
  const value = attribute && constantValue(attribute.expression, diagnostics);
  if (value?.kind === 'object') return value.entries;
  if (value) {
    const detail = `"${attribute.name}" takes an object, such as { id = "a" }.`;
    diagnostics.error('wrong-type', 'Object expected', detail, attribute.expression.range);
  }
  return new Map();
}

function lowerOverride({ type, body }: Block, diagnostics: Diagnostics): Override | undefined {
  const valuesName = type === 'override_module' ? 'outputs' : 'values';
  const { attributes } = body.content({ attributes: ['target', valuesName], required: ['target'] }, diagnostics);
  const written = attributes.get('target')?.expression;
  const traversal = written && staticTraversal(written, diagnostics);
  const target = traversal && selectorFromTraversal(traversal, diagnostics);
  if (!target) return undefined;
  const mode = type === 'override_module' ? undefined : type === 'override_data' ? 'data' : 'managed';
  if (target.resource?.mode === mode && [target, ...target.module].every(({ key }) => key === undefined)) {
    return { target, values: constantObject(attributes.get(valuesName), diagnostics), range: written.range };
  }
  const detail = `Write ${targetForms.get(type)}, after any modules that hold it, with no keys: an override covers every instance.`;
  diagnostics.error('invalid-override', `Invalid ${type} target`, detail, written.range);
  return undefined;
}

export function lowerOverrides(blocks: readonly Block[], diagnostics: Diagnostics): Overrides {
  const entries = blocks.flatMap((block) => {
    const override = targetForms.has(block.type) ? lowerOverride(block, diagnostics) : undefined;
    return override ? [[selectorText(override.target), block, override] as const] : [];
  });
  return distinct(entries, diagnostics);
}

export function lowerTestProvider(block: Block, diagnostics: Diagnostics): TestProvider {
  if (block.type === 'provider') return { config: lowerProvider({ block, overrides: [] }, diagnostics).config };
  const errors = diagnostics.errorCount;
  const { blocks } = block.body.content(mockShape, diagnostics);
  const body = diagnostics.errorCount === errors ? block.body : emptyBody(block.headerRange);
  const { config } = lowerProvider({ block: { ...block, body }, overrides: [] }, diagnostics);
  const defaults = blocks
    .filter(({ type }) => !targetForms.has(type))
    .map((each) => {
      const attribute = each.body.content({ attributes: ['defaults'] }, diagnostics).attributes.get('defaults');
      const key = `${each.type === 'mock_data' ? 'data' : 'managed'}.${each.labels[0]}`;
      return [key, each, constantObject(attribute, diagnostics)] as const;
    });
  return {
    config: { ...config, body: emptyBody(block.headerRange) },
    mock: { defaults: distinct(defaults, diagnostics), overrides: lowerOverrides(blocks, diagnostics) },
  };
}
