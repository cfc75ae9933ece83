export { envelopeOf, noCipher, type Cipher, type KeyProviderTable, type Seal } from './cipher.ts';
export type { Encryption, EncryptionOptions } from './encryption.ts';
