// Sorts the blocks of a folder's files by what they declare, and pairs overrides with what they override.
import { Diagnostics } from '@clusterkit/hcl';
import type { Attribute, Block, Body, BodyContent, BodyShape, Range } from '@clusterkit/hcl';
import { checkName, constantString, place } from './arguments.ts';
import { joinBodies, mergeBodies, overlayContent } from './bodies.ts';

export interface ParsedFile {
  readonly body: Body;
  readonly override: boolean;
}

export interface Declaration {
  readonly block: Block;
  readonly overrides: Block[];
}

export interface Declarations {
  readonly locals: ReadonlyMap<string, Attribute>;
  /** In file order. */
  of(type: string): readonly Declaration[];
}

const named = ['name'];
const typed = ['type', 'name'];
const fileShape: BodyShape = {
  blocks: new Map([
    ['terraform', []],
    ['required_providers', []],
    ['provider', named],
    ['variable', named],
    ['locals', []],
    ['output', named],
    ['module', named],
    ['resource', typed],
    ['data', typed],
    ['ephemeral', typed],
    ['check', named],
    ['moved', []],
    ['import', []],
    ['removed', []],
  ]),
};

const neverOverridden = new Set(['check', 'moved', 'import', 'removed']);

/** What OpenTofu calls a second declaration, where that is not `Duplicate TYPE "LABEL" configuration`. */
const duplicateNouns = new Map([
  ['provider', 'provider configuration'],
  ['variable', 'variable declaration'],
  ['output', 'output definition'],
  ['module', 'module call'],
]);

export function reportDuplicate(block: Block, first: Range, diagnostics: Diagnostics): void {
  const noun = duplicateNouns.get(block.type) ?? `${block.type} "${block.labels[0]}" configuration`;
  const remedy = block.type === 'provider' ? 'Give each a different "alias"' : 'Rename one';
  const detail = `${headerText(block)} is already declared at ${place(first)}. ${remedy}, or remove one.`;
  diagnostics.error('duplicate-declaration', `Duplicate ${noun}`, detail, block.headerRange);
}

function headerText({ type, labels }: Block): string {
  return [type, ...labels.map((label) => JSON.stringify(label))].join(' ');
}

/** Empty for a default configuration. A wrong alias is reported when the block is lowered. */
function aliasOf({ body }: Block): string {
  const ignored = new Diagnostics();
  return constantString(body.partialContent({ attributes: ['alias'] }, ignored).attributes.get('alias'), ignored) ?? '';
}

function addLocals(locals: Map<string, Attribute>, { body }: Block, override: boolean, diagnostics: Diagnostics): void {
  for (const [name, attribute] of body.justAttributes(diagnostics)) {
    const first = locals.get(name);
    checkName(name, 'local value name', attribute.nameRange, diagnostics);
    if (override && !first) {
      const detail = `No ordinary file defines local.${name}. An override file can only change what exists.`;
      diagnostics.error('missing-base', 'Missing base local value definition to override', detail, attribute.nameRange);
    } else if (!override && first) {
      const detail = `local.${name} is already defined at ${place(first.nameRange)}. Rename one, or remove one.`;
      diagnostics.error('duplicate-declaration', 'Duplicate local value definition', detail, attribute.nameRange);
    }
    locals.set(name, attribute);
  }
}

/** `files` has the override files last. */
export function collectDeclarations(files: readonly ParsedFile[], diagnostics: Diagnostics): Declarations {
  const locals = new Map<string, Attribute>();
  const byType = new Map<string, Map<string | Block, Declaration>>();

  const add = (block: Block, override: boolean): void => {
    const alias = block.type === 'provider' ? aliasOf(block) : '';
    const key = block.labels.length === 0 ? block : `${block.labels.join(' ')} ${alias}`;
    const declarations = byType.get(block.type) ?? new Map<string | Block, Declaration>();
    byType.set(block.type, declarations);
    const first = declarations.get(key);
    if (first) {
      if (override) first.overrides.push(block);
      else reportDuplicate(block, first.block.headerRange, diagnostics);
    } else if (!override || (block.type === 'provider' && alias === '')) {
      declarations.set(key, { block, overrides: [] });
    } else {
      const detail = `No ordinary file declares ${headerText(block)}. An override file can only change what exists.`;
      diagnostics.error('missing-base', `Missing ${block.type} to override`, detail, block.headerRange);
    }
  };

  for (const { body, override } of files) {
    for (const block of body.content(fileShape, diagnostics).blocks) {
      if (block.type === 'terraform') continue;
      if (block.type === 'locals') {
        addLocals(locals, block, override, diagnostics);
      } else if (block.type === 'required_providers') {
        const detail = 'Put this block inside a "terraform" block.';
        diagnostics.error('misplaced-block', 'Invalid required_providers block', detail, block.headerRange);
      } else if (override && neverOverridden.has(block.type)) {
        reportOverriddenBlock(block, diagnostics);
      } else {
        add(block, override);
      }
    }
  }
  return { locals, of: (type) => [...(byType.get(type)?.values() ?? [])] };
}

function reportOverriddenBlock({ type, headerRange }: Block, diagnostics: Diagnostics): void {
  const detail = `"${type}" blocks belong in ordinary files, not in override files.`;
  diagnostics.error('unsupported-override', `Cannot override ${type} blocks`, detail, headerRange);
}

/** The block of a type that may appear once. */
export function singleBlock(blocks: readonly Block[], type: string, diagnostics: Diagnostics): Block | undefined {
  let first: Block | undefined;
  for (const block of blocks) {
    if (block.type !== type) continue;
    if (first) {
      const detail = `There is already a "${type}" block at ${place(first.headerRange)}. Merge the two.`;
      diagnostics.error('duplicate-block', `Duplicate ${type} block`, detail, block.headerRange);
    }
    first ??= block;
  }
  return first;
}

export function refuseReservedBlocks(
  content: BodyContent,
  types: readonly string[],
  parent: string,
  diagnostics: Diagnostics,
): void {
  for (const { type, headerRange } of content.blocks) {
    if (!types.includes(type)) continue;
    const detail = `The name "${type}" is reserved here, and has no meaning yet.`;
    diagnostics.error('reserved-name', `Reserved block type name in ${parent} block`, detail, headerRange);
  }
}

export interface DeclaredContent extends BodyContent {
  /** The content of the block, then that of each override. */
  readonly layers: readonly BodyContent[];
}

function overlay(layers: readonly BodyContent[], diagnostics: Diagnostics): DeclaredContent {
  for (const { attributes, blocks } of layers.slice(1)) {
    const dependsOn = attributes.get('depends_on');
    if (dependsOn) {
      const detail = '"depends_on" cannot be overridden. Change it in the ordinary file.';
      diagnostics.error('unsupported-override', 'Unsupported override', detail, dependsOn.nameRange);
    }
    for (const block of blocks) {
      if (block.type === 'validation' || block.type === 'precondition') reportOverriddenBlock(block, diagnostics);
    }
  }
  const { attributes, blocks } = layers.reduce((base, override) => overlayContent(base, override));
  return { attributes, blocks, layers };
}

/** For a block that holds only what `shape` names. */
export function readClosed(
  { block, overrides }: Declaration,
  shape: BodyShape,
  diagnostics: Diagnostics,
): DeclaredContent {
  const base = block.body.content(shape, diagnostics);
  return overlay(
    [base, ...overrides.map(({ body }) => body.content({ ...shape, required: [] }, diagnostics))],
    diagnostics,
  );
}

/** For a block in which `shape` names the meta-arguments. What a `_` block holds is never one, and joins `rest`. */
export function readOpen(
  { block, overrides }: Declaration,
  shape: BodyShape,
  diagnostics: Diagnostics,
): DeclaredContent & { readonly rest: Body } {
  const layers = [block, ...overrides].map(({ body }, index) =>
    body.partialContent(index === 0 ? shape : { ...shape, required: [] }, diagnostics),
  );
  const bodies = layers.map(({ blocks, rest }) => {
    const escaped = singleBlock(blocks, '_', diagnostics);
    return escaped ? joinBodies(rest, escaped.body) : rest;
  });
  return { ...overlay(layers, diagnostics), rest: bodies.reduce((base, override) => mergeBodies(base, override)) };
}

/** The `lifecycle` block of each layer, as overrides change it argument by argument. */
export function lifecycleLayers(
  { layers }: DeclaredContent,
  shape: BodyShape,
  diagnostics: Diagnostics,
): BodyContent[] {
  return layers.flatMap(({ blocks }, index) => {
    const content = singleBlock(blocks, 'lifecycle', diagnostics)?.body.content(shape, diagnostics);
    if (index > 0) for (const block of content?.blocks ?? []) reportOverriddenBlock(block, diagnostics);
    return content ?? [];
  });
}

export function lastAttribute(layers: readonly BodyContent[], name: string): Attribute | undefined {
  return layers.findLast(({ attributes }) => attributes.has(name))?.attributes.get(name);
}
