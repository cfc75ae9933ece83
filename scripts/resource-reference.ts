// The text of docs/resources.md. `npm run docs:resources` writes it, through the test that keeps it current.
import type { BlockSchema, Provider, ResourceMode } from '@clusterkit/graph/provider';
import type { Type } from '@clusterkit/hcl';
import { providers } from '../packages/cli/src/providers/built-in.ts';
import { schemas } from '../packages/providers-gcp/src/model/schemas.ts';
import { resourceType, type Slot } from '../packages/providers-gcp/src/model/slot.ts';
import { dataSources } from '../packages/providers-gcp/src/resources/data-sources.ts';
import { tables } from '../packages/providers-gcp/src/resources/tables.ts';

const HEAD = `# Resource reference

Every built-in type, generated from its schema by \`npm run docs:resources\`. A **bold** argument is required, and † marks
a sensitive value. A value is a string unless its type follows. Each nested block has a row, and \`[]\` means that it may repeat.

Google's resources list only what is implemented; its data sources give null for an attribute that is not.
The \`helm\` and \`kubernetes\` types also list a few arguments that are
[refused](in-cluster.md#refused-by-name). For meanings, see [k3s](k3s.md#k3s_cluster), [CNI](cni.md) and
[Deployment Manager](deployment-manager.md#converting-to-hcl). All other types mean what they do in the providers that they
[stand in for](providers.md).
`;
const OTHER_NAMES = new Set(['hashicorp/google-beta', 'clusterkit/k3s', 'clusterkit/cni']);
const KEYWORDS: Readonly<Record<ResourceMode, string>> = { managed: '', data: 'data ', ephemeral: 'ephemeral ' };

function typeName(type: Type): string {
  if (type.kind === 'dynamic') return 'any';
  return 'element' in type && type.element.kind !== 'string' ? `${type.kind} of ${typeName(type.element)}` : type.kind;
}

/** With `slots`, only what those implement. */
function rows(block: BlockSchema, path: string, slots?: readonly Slot[]): string[] {
  const slotOf = (name: string): Slot | undefined => slots?.find((slot) => slot.name === name);
  const isListed = ([name]: readonly [string, unknown]): boolean => !slots || slotOf(name)?.field !== undefined;
  const [settable, results, below]: [string[], string[], string[]] = [[], [], []];
  const inner = (name: string, nesting: string, maxItems?: number): string =>
    `${path && `${path}.`}${name}${nesting === 'single' || maxItems === 1 ? '' : '[]'}`;
  for (const [name, { type, required, optional, sensitive, nested }] of [...block.attributes].filter(isListed)) {
    const text = `${required ? `**\`${name}\`**` : `\`${name}\``}${sensitive ? '†' : ''}`;
    (required || optional ? settable : results).push(type.kind === 'string' ? text : `${text} ${typeName(type)}`);
    if (nested && (required || optional)) below.push(...rows(nested.block, inner(name, nested.nesting)));
  }
  for (const [name, { block: body, nesting, minItems, maxItems }] of [...block.blocks].filter(isListed)) {
    if (minItems) settable.push(`**\`${name}\`** block`);
    below.push(...rows(body, inner(name, nesting, maxItems), slotOf(name)?.block?.slots));
  }
  return [`| ${path && `\`${path}\``} | ${settable.join(', ')} | ${results.join(', ')} |`, ...below];
}

function table(title: string, block: BlockSchema, slots?: readonly Slot[]): string {
  return [`### ${title}\n`, '| Block | Arguments | Read only |', '|---|---|---|', ...rows(block, '', slots), ''].join(
    '\n',
  );
}

function typeSection(provider: Provider, mode: ResourceMode, type: string): string {
  const { block } = provider.schema(mode, type)!;
  const isGoogle = type.startsWith('google_');
  if (isGoogle && mode === 'managed')
    return table(type, block, resourceType(type, schemas.managed[type], tables[type]!).slots);
  const refused = isGoogle ? (dataSources[type]?.refused ?? []) : [];
  const attributes = new Map([...block.attributes].filter(([name]) => !refused.includes(name)));
  return table(KEYWORDS[mode] + type, { ...block, attributes });
}

export async function resourceReference(): Promise<string> {
  const sections: string[] = [];
  const names: string[] = [];
  for (const [source, factory] of providers) {
    if (OTHER_NAMES.has(source)) continue;
    const provider = await factory({ directory: '/', env: {}, allowsVersion: () => true });
    const name = source.split('/').at(-1)!;
    const types = (['managed', 'data', 'ephemeral'] as const).flatMap((mode) =>
      provider
        .types(mode)
        .toSorted()
        .map((type) => typeSection(provider, mode, type)),
    );
    names.push(name);
    sections.push([`## ${name}\n`, ...types].join('\n'));
    await provider.close();
  }
  const contents = names.toSorted().map((name) => `[${name}](#${name})`);
  return [HEAD, `${contents.join(' · ')}\n`, ...sections.toSorted()].join('\n');
}
