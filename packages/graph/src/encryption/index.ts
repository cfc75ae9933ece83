import type { TerraformConfiguration } from '../terraform/load.ts';
import type { Encryption, EncryptionOptions } from './encryption.ts';

export { envelopeOf, noCipher, type Cipher, type KeyProviderTable, type Seal } from './cipher.ts';
export type { Encryption, EncryptionOptions } from './encryption.ts';

/** The ciphers that the `encryption` block and `env.TF_ENCRYPTION` ask for. Without either, they leave text plain. */
export async function loadCiphers(
  configuration: TerraformConfiguration,
  options: Partial<Pick<EncryptionOptions, 'env' | 'onWarning'>> = {},
): Promise<Pick<Encryption, 'state' | 'plan'>> {
  const { directory, settings } = configuration;
  const { env = {}, onWarning } = options;
  const { loadEncryption } = await import('./encryption.ts');
  return loadEncryption({ directory, declared: settings.declared, env, onWarning });
}
