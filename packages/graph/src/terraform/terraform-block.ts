import { asKeyword, Diagnostics } from '@clusterkit/hcl';
import type { Attribute, Block, BodyContent, BodyShape } from '@clusterkit/hcl';
import type { ProviderRequirement } from '../module.ts';
import { allows, languageVersion } from '../versions.ts';
import { constantString, listItems, readConstraints } from './arguments.ts';
import { singleBlock, type ParsedFile } from './declarations.ts';
import { lowerRequirement } from './provider.ts';

const outerShape: BodyShape = { blocks: new Map([['terraform', []]]) };
const terraformShape: BodyShape = {
  attributes: ['required_version', 'experiments', 'language'],
  blocks: new Map([
    ['backend', ['type']],
    ['cloud', []],
    ['required_providers', []],
    ['provider_meta', ['provider']],
    ['encryption', []],
  ]),
};

/** Mistakes in the blocks' headers are reported with those of the file's other blocks. */
function terraformBlocks({ body }: ParsedFile): readonly Block[] {
  return body.partialContent(outerShape, new Diagnostics()).blocks;
}

/** Comes before all other checks, because a configuration for a later release may well fail those. */
export function checkRequiredVersion(files: readonly ParsedFile[], diagnostics: Diagnostics): void {
  let required: Attribute[] = [];
  for (const file of files) {
    const found = terraformBlocks(file).flatMap(
      ({ body }) =>
        body.partialContent({ attributes: ['required_version'] }, diagnostics).attributes.get('required_version') ?? [],
    );
    required = file.override && found.length > 0 ? found : required.concat(found);
  }
  for (const attribute of required) {
    const { range } = attribute.expression;
    const text = constantString(attribute, diagnostics);
    const constraints = text === undefined ? undefined : readConstraints(text, range, diagnostics);
    if (constraints?.some(({ version }) => version.prerelease !== '')) {
      const detail = 'It cannot name a pre-release. Remove the part after the dash.';
      diagnostics.error('invalid-version-constraint', 'Invalid required_version constraint', detail, range);
    } else if (constraints && !allows(constraints, languageVersion)) {
      const detail = `clusterkit implements the language of OpenTofu ${languageVersion}, which "${text}" does not admit. If the configuration works with that version, widen the constraint.`;
      diagnostics.error('unsupported-version', 'Unsupported OpenTofu Core version', detail, range);
    }
  }
}

function refuseUnsupported({ attributes, blocks }: BodyContent, diagnostics: Diagnostics): void {
  const experiments = attributes.get('experiments');
  for (const item of experiments ? listItems(experiments, diagnostics) : []) {
    const detail = `clusterkit has no language experiments. Remove ${asKeyword(item) ?? 'this entry'}; a feature that has since been released works without it.`;
    diagnostics.error('unsupported-feature', 'Experiments are not supported', detail, item.range);
  }
  const language = attributes.get('language')?.expression;
  if (language && asKeyword(language) !== 'TF2021') {
    diagnostics.error(
      'unsupported-feature',
      'Unsupported language edition',
      'The only edition is TF2021.',
      language.range,
    );
  }
  for (const { type, headerRange } of blocks) {
    if (type !== 'provider_meta') continue;
    const detail = 'It only tells a provider which module is calling. clusterkit does not pass it on.';
    diagnostics.warning('unsupported-feature', '"provider_meta" is not passed on', detail, headerRange);
  }
}

/** What the `terraform` blocks of one folder say. */
export interface TerraformBlocks {
  readonly requirements: ReadonlyMap<string, ProviderRequirement>;
  /** The `backend` or `cloud` block that holds after overrides. */
  readonly storage?: Block;
  /** Those of override files come last. */
  readonly encryption: readonly Block[];
}

export function lowerTerraformBlocks(files: readonly ParsedFile[], diagnostics: Diagnostics): TerraformBlocks {
  // All ordinary files make up the first layer, and each override file one more.
  const layers: Block[][] = [[]];
  for (const file of files) {
    if (file.override) layers.push([]);
    for (const { body } of terraformBlocks(file)) {
      const content = body.content(terraformShape, diagnostics);
      refuseUnsupported(content, diagnostics);
      for (const block of content.blocks) layers.at(-1)?.push(block);
    }
  }

  const requirements = new Map<string, ProviderRequirement>();
  let storage: Block | undefined;
  const encryption: Block[] = [];
  for (const blocks of layers) {
    const required = singleBlock(blocks, 'required_providers', diagnostics);
    for (const [name, attribute] of required?.body.justAttributes(diagnostics) ?? []) {
      requirements.set(name, lowerRequirement(attribute, diagnostics));
    }
    const backend = singleBlock(blocks, 'backend', diagnostics);
    storage = singleBlock(blocks, 'cloud', diagnostics) ?? backend ?? storage;
    const layer = singleBlock(blocks, 'encryption', diagnostics);
    if (layer) encryption.push(layer);
  }
  return { requirements, storage, encryption };
}
