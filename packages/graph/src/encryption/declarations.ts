// The blocks inside `encryption`, merged over override files and TF_ENCRYPTION.
import { asTraversal } from '@clusterkit/hcl';
import type { Attribute, Block, Body, BodyShape, Diagnostics, Expression, Traversal } from '@clusterkit/hcl';
import { constantBool } from '../terraform/arguments.ts';
import { mergeBodies } from '../terraform/bodies.ts';
import { singleBlock } from '../terraform/declarations.ts';

/** Says how one kind of document is encrypted. */
export interface Target {
  readonly block: Block;
  readonly method?: Attribute;
  readonly fallback?: Target;
  readonly enforced: boolean;
}

export interface Declarations {
  /** Key providers and methods by address, such as `method.aes_gcm.main`. */
  readonly named: Map<string, Block>;
  /** By `state`, `plan`, `default`, or `remote_state_data_source.NAME` for one data source. */
  readonly targets: Map<string, Target>;
}

const outerShape: BodyShape = {
  blocks: new Map([
    ['key_provider', ['type', 'name']],
    ['method', ['type', 'name']],
    ['state', []],
    ['plan', []],
    ['remote_state_data_sources', []],
  ]),
};
const sourcesShape: BodyShape = {
  blocks: new Map([
    ['default', []],
    ['remote_state_data_source', ['name']],
  ]),
};

function readTarget(block: Block, diagnostics: Diagnostics): Target {
  const attributes = block.type === 'state' || block.type === 'plan' ? ['method', 'enforced'] : ['method'];
  const content = block.body.content({ attributes, blocks: new Map([['fallback', []]]) }, diagnostics);
  const fallback = singleBlock(content.blocks, 'fallback', diagnostics);
  const flag = content.attributes.get('enforced');
  return {
    block,
    method: content.attributes.get('method'),
    fallback: fallback && readTarget(fallback, diagnostics),
    enforced: flag !== undefined && constantBool(flag, diagnostics) === true,
  };
}

/** Later layers win, but none can lift `enforced`. */
export function readDeclarations(layers: readonly Body[], diagnostics: Diagnostics): Declarations {
  const named = new Map<string, Block>();
  const targets = new Map<string, Target>();
  for (const layer of layers) {
    const seen = new Set<string>();
    const blocks = layer
      .content(outerShape, diagnostics)
      .blocks.flatMap((block) =>
        block.type === 'remote_state_data_sources' ? block.body.content(sourcesShape, diagnostics).blocks : block,
      );
    for (const block of blocks) {
      const isNamed = block.labels.length === 2;
      const address = [block.type, ...block.labels].join('.');
      if (seen.has(address))
        diagnostics.error(
          'duplicate-block',
          `Duplicate ${block.type} block`,
          `${address} is declared twice.`,
          block.headerRange,
        );
      seen.add(address);
      if (isNamed) {
        const base = named.get(address);
        named.set(address, base ? { ...block, body: mergeBodies(base.body, block.body) } : block);
        continue;
      }
      const [base, own] = [targets.get(address), readTarget(block, diagnostics)];
      targets.set(address, {
        block,
        method: own.method ?? base?.method,
        fallback: own.fallback ?? base?.fallback,
        enforced: own.enforced || base?.enforced === true,
      });
    }
  }
  return { named, targets };
}

/** The reference in JSON's `"${key_provider.pbkdf2.main}"`. */
function interpolated({ references: [first], range }: Expression): Traversal | undefined {
  return /^"\$\{[\w.\s-]+\}"$/.test(range.source.text.slice(range.start, range.end)) ? first : undefined;
}

/** The address in `method.aes_gcm.main`, which JSON writes as a string. */
export function addressIn(expression: Expression): string | undefined {
  const traversal = asTraversal(expression) ?? interpolated(expression);
  return (
    traversal &&
    [traversal.root, ...traversal.steps.map((step) => (step.kind === 'attribute' ? step.name : '?'))].join('.')
  );
}
