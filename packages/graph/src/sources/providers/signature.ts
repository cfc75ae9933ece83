export interface Signer {
  readonly keyId: string;
  readonly expired: boolean;
}

/**
 * Finds the key that made a detached OpenPGP signature, and throws if none did. A key that has expired since it
 * signed still counts, or old releases could not be installed.
 */
export async function findSigner(
  document: Uint8Array,
  signed: Uint8Array,
  armoredKeys: readonly string[],
): Promise<Signer> {
  const { createMessage, readKeys, readSignature, verify } = await import('openpgp');
  try {
    const keys = (await Promise.all(armoredKeys.map((armored) => readKeys({ armoredKeys: armored })))).flat();
    const { signatures } = await verify({
      message: await createMessage({ binary: document }),
      signature: await readSignature({ binarySignature: signed }),
      verificationKeys: keys,
      format: 'binary',
      // A key whose life was extended certifies itself with a date later than that of its old signatures.
      config: { allowInsecureVerificationWithReformattedKeys: true },
    });
    const { keyID } = await Promise.any(signatures.map((signature) => signature.verified.then(() => signature)));
    const key = keys.find((each) => each.getKeys(keyID).length > 0)!;
    const end = await key.getExpirationTime();
    return { keyId: key.getKeyID().toHex().toUpperCase(), expired: end !== null && Number(end) < Date.now() };
  } catch (error) {
    const { message } = ((error as AggregateError).errors?.[0] ?? error) as Error;
    throw new Error(`its checksums are not signed by a key that the registry lists (${message})`);
  }
}
