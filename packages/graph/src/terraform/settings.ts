import type { Diagnostics } from '@clusterkit/hcl';
import type { EarlyScope } from './early-scope.ts';
import type { TerraformBlocks } from './terraform-block.ts';

export interface LocalBackend {
  /** Both are as written, and so relative to the root module. */
  readonly path?: string;
  readonly workspaceDirectory?: string;
}

/** Where the root module wants its state. */
export interface Settings {
  readonly backend?: LocalBackend;
}

export async function readSettings(
  { storage, encryption }: TerraformBlocks,
  scope: EarlyScope,
  diagnostics: Diagnostics,
): Promise<Settings> {
  if (encryption) {
    const detail =
      'This configuration asks for "encryption", and clusterkit would write its state and plans as plain text, so it does not run. Use OpenTofu, or first migrate the state to the "unencrypted" method there and remove the block.';
    diagnostics.error('unsupported-encryption', 'State encryption is not supported', detail, encryption.headerRange);
  }
  if (!storage) return {};
  if (storage.type === 'cloud' || storage.labels[0] !== 'local') {
    const name = storage.type === 'cloud' ? 'The "cloud" block' : `The "${storage.labels[0]}" backend`;
    const detail =
      'clusterkit keeps state in local files only. To work on a copy, save it with "tofu state pull > terraform.tfstate" and put terraform { backend "local" {} } in an override file.';
    diagnostics.error('unsupported-backend', `${name} is not supported`, detail, storage.headerRange);
    return {};
  }
  const { attributes } = storage.body.content({ attributes: ['path', 'workspace_dir'] }, diagnostics);
  const read = async (name: string): Promise<string | undefined> => {
    const attribute = attributes.get(name);
    const text = await scope.text(attribute);
    if (text !== '') return text;
    const detail = `"${name}" must not be empty. Leave it out to get the default.`;
    diagnostics.error('invalid-backend', 'Invalid local backend path', detail, attribute?.expression.range);
    return undefined;
  };
  return { backend: { path: await read('path'), workspaceDirectory: await read('workspace_dir') } };
}

/** Only the root module decides how state is kept. */
export function warnOfIgnoredSettings({ storage, encryption }: TerraformBlocks, diagnostics: Diagnostics): void {
  for (const block of [storage, encryption]) {
    if (!block) continue;
    const detail = `A "${block.type}" block has an effect only in the root module.`;
    diagnostics.warning('ignored-settings', `The ${block.type} configuration is ignored`, detail, block.headerRange);
  }
}
