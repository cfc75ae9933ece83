import { asIndexed, asKeyword, asList, Diagnostics } from '@clusterkit/hcl/internal';
import type { BodyContent, BodyShape, Expression, PathStep, Traversal } from '@clusterkit/hcl/internal';
import { splitAddress } from '../address-syntax.ts';
import { resourceText, type ResourceName } from '../address.ts';
import type { Condition, Lifecycle, ReplaceTrigger } from '../module.ts';
import { constantBool, constantValue, listItems, traversalList } from './arguments.ts';
import { lowerConditions, startsWith } from './conditions.ts';
import { lastAttribute } from './declarations.ts';

export const lifecycleShape: BodyShape = {
  attributes: ['create_before_destroy', 'prevent_destroy', 'ignore_changes', 'replace_triggered_by', 'enabled'],
  blocks: new Map([
    ['precondition', []],
    ['postcondition', []],
  ]),
};

const defaultLifecycle: Lifecycle = {
  createBeforeDestroy: false,
  preventDestroy: false,
  ignoreChanges: [],
  replaceTriggeredBy: [],
  preconditions: [],
  postconditions: [],
};

function isWildcard(item: Expression): boolean {
  const value = constantValue(item, new Diagnostics());
  return value?.kind === 'string' && value.value === '*';
}

/** As in OpenTofu, an override can neither undo `all` nor empty the list. */
function readIgnoreChanges(layers: readonly BodyContent[], diagnostics: Diagnostics): Lifecycle['ignoreChanges'] {
  let ignored: readonly Traversal[] = [];
  for (const { attributes } of layers) {
    const attribute = attributes.get('ignore_changes');
    if (!attribute) continue;
    if (asKeyword(attribute.expression) === 'all') return 'all';
    if (asList(attribute.expression)?.some(isWildcard)) {
      const detail = 'Write ignore_changes = all instead of ["*"].';
      diagnostics.error('invalid-lifecycle', 'Invalid ignore_changes wildcard', detail, attribute.expression.range);
      continue;
    }
    const listed = traversalList(attribute, diagnostics);
    if (listed.length > 0) ignored = listed;
  }
  return ignored;
}

const notResources = new Set(['var', 'local', 'module', 'path', 'terraform', 'tofu', 'self', 'count', 'each']);

function readTrigger(expression: Expression, diagnostics: Diagnostics): ReplaceTrigger | undefined {
  const refuse = (detail: string): undefined => {
    diagnostics.error('invalid-lifecycle', 'Invalid replace_triggered_by expression', detail, expression.range);
    return undefined;
  };
  const indexed = asIndexed(expression);
  const steps = indexed?.root === 'resource' ? indexed.steps : indexed && [indexed.root, ...indexed.steps];
  const parts = steps && !notResources.has(indexed?.root ?? '') ? splitAddress<Expression>(steps) : undefined;
  if (!parts?.resource) {
    return refuse(
      'Each entry must be a resource of this module, one of its instances, or an attribute. To react to another value, put it in the "input" of a terraform_data resource and name that.',
    );
  }
  const isInstanceKey = (reference: Traversal): boolean =>
    startsWith(reference, ['count', 'index']) || startsWith(reference, ['each', 'key']);
  if (parts.key && !parts.key.references.every(isInstanceKey)) {
    return refuse('The instance key may use only constants, count.index and each.key.');
  }
  const path: PathStep[] = [];
  for (const step of parts.rest) {
    const key = typeof step === 'string' ? undefined : constantValue(step, new Diagnostics());
    if (typeof step === 'string') path.push({ kind: 'attribute', name: step });
    else if (key) path.push({ kind: 'index', key });
    else return refuse('A key inside an attribute must be a constant.');
  }
  return { resource: parts.resource, key: parts.key, path, range: expression.range };
}

function readConditions(
  layers: readonly BodyContent[],
  type: string,
  resource: ResourceName,
  diagnostics: Diagnostics,
): Condition[] {
  const conditions = lowerConditions(
    layers.flatMap(({ blocks }) => blocks),
    type,
    diagnostics,
  );
  const text = resourceText(resource);
  for (const { condition, errorMessage } of conditions) {
    const own = [...condition.references, ...errorMessage.references].find((reference) =>
      startsWith(reference, text.split('.')),
    );
    if (!own) continue;
    const detail = `${text} may not refer to itself by name. A postcondition can use self.`;
    diagnostics.error('self-reference', `Invalid reference in ${type}`, detail, own.range);
  }
  return conditions;
}

export function lowerLifecycle(
  layers: readonly BodyContent[],
  resource: ResourceName,
  diagnostics: Diagnostics,
): Lifecycle {
  if (layers.length === 0) return defaultLifecycle;
  if (resource.mode !== 'managed') {
    for (const { name, nameRange } of layers.flatMap(({ attributes }) => [...attributes.values()])) {
      if (name === 'enabled') continue;
      const detail = `"${name}" applies only to "resource" blocks. Remove it.`;
      diagnostics.error('invalid-lifecycle', `Invalid ${resource.mode} resource lifecycle argument`, detail, nameRange);
    }
  }
  const triggers = lastAttribute(layers, 'replace_triggered_by');
  return {
    createBeforeDestroy: constantBool(lastAttribute(layers, 'create_before_destroy'), diagnostics) ?? false,
    preventDestroy: constantBool(lastAttribute(layers, 'prevent_destroy'), diagnostics) ?? false,
    ignoreChanges: readIgnoreChanges(layers, diagnostics),
    replaceTriggeredBy: (triggers ? listItems(triggers, diagnostics) : []).flatMap(
      (item) => readTrigger(item, diagnostics) ?? [],
    ),
    preconditions: readConditions(layers, 'precondition', resource, diagnostics),
    postconditions: readConditions(layers, 'postcondition', resource, diagnostics),
  };
}
