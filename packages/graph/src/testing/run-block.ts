import { asKeyword } from '@clusterkit/hcl';
import type { Attribute, Block, BodyShape, Diagnostics, Expression, Range } from '@clusterkit/hcl';
import { selectorFromTraversal } from '../address-syntax.ts';
import { instanceAddress, selectorText } from '../address.ts';
import { checkName, constantBool, traversalList } from '../terraform/arguments.ts';
import { lowerConditions } from '../terraform/conditions.ts';
import { readPassedProviders, type PendingCall } from '../terraform/module-call.ts';
import { distinct, lowerOverrides, overrideBlocks } from './mock-blocks.ts';
import type { TestRun } from './suite.ts';

const runShape: BodyShape = {
  attributes: ['command', 'providers', 'expect_failures'],
  blocks: new Map([['plan_options', []], ['assert', []], ['variables', []], ['module', []], ...overrideBlocks]),
};

function single(blocks: readonly Block[], type: string, diagnostics: Diagnostics): Block | undefined {
  const entries = blocks.filter((block) => block.type === type).map((block) => [type, block, block] as const);
  return distinct(entries, diagnostics).get(type);
}

export function lowerVariables(blocks: readonly Block[], diagnostics: Diagnostics): Map<string, Expression> {
  const attributes = single(blocks, 'variables', diagnostics)?.body.justAttributes(diagnostics) ?? [];
  return new Map(Array.from(attributes, ([name, { expression }]) => [name, expression]));
}

/** The first word is the default. */
function keyword<Word extends string>(
  attribute: Attribute | undefined,
  words: readonly [Word, Word],
  diagnostics: Diagnostics,
): Word {
  const found = attribute && words.find((word) => word === asKeyword(attribute.expression));
  if (attribute && !found) {
    const detail = `Write ${words.join(' or ')}, without quotes.`;
    diagnostics.error('invalid-keyword', `Invalid "${attribute.name}" keyword`, detail, attribute.expression.range);
  }
  return found ?? words[0];
}

function lowerPlanOptions(block: Block | undefined, diagnostics: Diagnostics): TestRun['planOptions'] {
  const attributes = block?.body.content(
    { attributes: ['mode', 'refresh', 'replace', 'target'] },
    diagnostics,
  ).attributes;
  const mode = keyword(attributes?.get('mode'), ['normal', 'refresh-only'], diagnostics);
  const refresh = constantBool(attributes?.get('refresh'), diagnostics) ?? true;
  if (mode === 'refresh-only' && !refresh) {
    const detail = 'refresh = false leaves nothing for the refresh-only mode to do.';
    diagnostics.error('invalid-option', 'Incompatible plan options', detail, attributes?.get('refresh')?.range);
  }
  const targets = traversalList(attributes?.get('target'), diagnostics).flatMap(
    (traversal) => selectorFromTraversal(traversal, diagnostics) ?? [],
  );
  const replace = traversalList(attributes?.get('replace'), diagnostics).flatMap((traversal) => {
    const selector = selectorFromTraversal(traversal, diagnostics);
    if (selector?.resource?.mode === 'managed')
      return instanceAddress(selector.module, selector.resource, selector.key);
    const detail = 'Only an instance of a managed resource can be replaced.';
    if (selector) diagnostics.error('invalid-address', 'Invalid address', detail, traversal.range);
    return [];
  });
  return { mode, refresh, targets, replace };
}

// `var.a`, `output.a` and `check.a` have the form of a resource's address, so one parser reads them all.
function lowerExpectedFailures(attribute: Attribute | undefined, diagnostics: Diagnostics): Map<string, Range> {
  const expected = new Map<string, Range>();
  for (const traversal of traversalList(attribute, diagnostics)) {
    if (/^(module|local|run|path|each|count|self|terraform)$/.test(traversal.root)) {
      const detail =
        'Only the variables, outputs, checks, resources and data sources of the module under test can be named.';
      diagnostics.error('invalid-reference', 'Invalid expect_failures reference', detail, traversal.range);
      continue;
    }
    const selector = selectorFromTraversal(traversal, diagnostics);
    if (selector) expected.set(selectorText(selector), traversal.range);
  }
  return expected;
}

function lowerModuleBlock(name: string, block: Block, diagnostics: Diagnostics): PendingCall | undefined {
  const { attributes } = block.body.content({ attributes: ['source', 'version'], required: ['source'] }, diagnostics);
  const source = attributes.get('source');
  const version = attributes.get('version');
  return (
    source && { name, source, version, arguments: new Map(), dependsOn: [], providers: [], range: block.headerRange }
  );
}

export function lowerRun(
  block: Block,
  diagnostics: Diagnostics,
): { readonly run: TestRun; readonly call?: PendingCall } {
  const name = block.labels[0]!;
  checkName(name, 'run block name', block.labelRanges[0], diagnostics);
  const { attributes, blocks } = block.body.content(runShape, diagnostics);
  const providers = attributes.get('providers');
  const module = single(blocks, 'module', diagnostics);
  const run: TestRun = {
    name,
    command: keyword(attributes.get('command'), ['apply', 'plan'], diagnostics),
    planOptions: lowerPlanOptions(single(blocks, 'plan_options', diagnostics), diagnostics),
    variables: lowerVariables(blocks, diagnostics),
    providers: providers ? readPassedProviders(providers, diagnostics) : [],
    assertions: lowerConditions(blocks, 'assert', diagnostics),
    expectedFailures: lowerExpectedFailures(attributes.get('expect_failures'), diagnostics),
    overrides: lowerOverrides(blocks, diagnostics),
    range: block.headerRange,
  };
  return { run, call: module && lowerModuleBlock(name, module, diagnostics) };
}
