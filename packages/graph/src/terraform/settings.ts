import type { Block, Diagnostics, Expression, Range, Value } from '@clusterkit/hcl';
import type { StateSetting } from '../module.ts';
import type { EarlyScope } from './early-scope.ts';
import type { TerraformBlocks } from './terraform-block.ts';

export interface LocalBackend {
  /** Both are as written, and so relative to the root module. */
  readonly path?: string;
  readonly workspaceDirectory?: string;
}

/** A root module's blocks about state, whose meaning depends on what the caller can load. */
export interface Declared {
  readonly backend?: Block;
  readonly encryption: readonly Block[];
  /** With the root module's variables and locals. */
  readonly evaluate: (expression: Expression, diagnostics: Diagnostics) => Promise<Value>;
}

/** Where the root module wants its state. */
export interface Settings {
  /** What a `backend "local"` block says. Any other is only in `declared`. */
  readonly backend?: LocalBackend;
  readonly declared?: Declared;
  /** For a state that shares a remote backend with others: the workspace that it has there. */
  readonly remoteName?: string;
}

export async function readSettings(
  { storage, encryption }: TerraformBlocks,
  scopeFor: (diagnostics: Diagnostics) => EarlyScope,
  diagnostics: Diagnostics,
): Promise<Settings> {
  if (storage?.type === 'cloud') {
    const detail = 'Move the state to a backend that clusterkit has, with "tofu init -migrate-state".';
    diagnostics.error('unsupported-backend', 'The "cloud" block is not supported', detail, storage.headerRange);
    return {};
  }
  const declared: Declared = {
    backend: storage,
    encryption,
    evaluate: (expression, own) => scopeFor(own).evaluate(expression),
  };
  if (storage?.labels[0] !== 'local') return { declared };
  const scope = scopeFor(diagnostics);
  const { attributes } = storage.body.content({ attributes: ['path', 'workspace_dir'] }, diagnostics);
  const read = async (name: string): Promise<string | undefined> => {
    const attribute = attributes.get(name);
    const text = await scope.text(attribute);
    if (text !== '') return text;
    const detail = `"${name}" must not be empty. Leave it out to get the default.`;
    diagnostics.error('invalid-backend', 'Invalid local backend path', detail, attribute?.expression.range);
    return undefined;
  };
  return { declared, backend: { path: await read('path'), workspaceDirectory: await read('workspace_dir') } };
}

export function stateSettingsOf({ storage, encryption: [encryption] }: TerraformBlocks): Map<StateSetting, Range> {
  const settings = new Map<StateSetting, Range>();
  if (storage) settings.set('backend', storage.headerRange);
  if (encryption) settings.set('encryption', encryption.headerRange);
  return settings;
}

/** Only the root module decides how state is kept. */
export function warnOfIgnoredSettings({ storage, encryption }: TerraformBlocks, diagnostics: Diagnostics): void {
  for (const block of [storage, ...encryption]) {
    if (!block) continue;
    const detail = `A "${block.type}" block has an effect only in the root module.`;
    diagnostics.warning('ignored-settings', `The ${block.type} configuration is ignored`, detail, block.headerRange);
  }
}
