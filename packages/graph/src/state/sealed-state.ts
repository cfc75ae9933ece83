import type { Cipher, Seal } from '../encryption/cipher.ts';
import { decodeState, serializeState } from './state-format.ts';
import type { State } from './state.ts';

/** Lineage and serial stay readable, as some backends go by them. */
export function sealState(seal: Seal, state: State): string | Uint8Array {
  return seal(serializeState(state), { serial: state.serial, lineage: state.lineage });
}

export async function unsealState(
  cipher: Cipher,
  name: string,
  stored: Uint8Array,
): Promise<{ state: State; outdated: boolean }> {
  const { bytes, outdated } = await cipher.open(name, stored);
  return { state: decodeState(name, bytes), outdated };
}
