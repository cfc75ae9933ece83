import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MethodCipher } from '../../src/encryption/methods.ts';
import { openJournal } from '../../src/state/journal.ts';

const secret = Buffer.alloc(32, 7);
const source = { create: async () => ({ key: secret, metadata: {} }), recover: async () => secret };
const cipher = new MethodCipher([{ key: { address: 'k', alias: 'k', source }, aad: Uint8Array.of(1) }]);

test('any bytes come back, and no changed byte passes', async () => {
  const seal = await cipher.sealer();
  await fc.assert(
    fc.asyncProperty(fc.uint8Array(), fc.nat(), async (plain, at) => {
      const envelope = JSON.parse(seal(plain) as string);
      const open = () => cipher.open('x', Buffer.from(JSON.stringify(envelope)));
      expect(Buffer.from(plain).equals((await open()).bytes)).toBe(true);
      const data = Buffer.from(envelope.encrypted_data, 'base64');
      data[at % data.length] ^= 1;
      envelope.encrypted_data = data.toString('base64');
      await expect(open()).rejects.toMatchObject({ diagnostics: [{ code: 'decryption-failed' }] });
    }),
    { seed: 1 },
  );
});

test('an encrypted journal that is cut anywhere after its first write gives the writes that are whole', async () => {
  const seal = await cipher.sealer();
  const lines = ['one\n', 'two\n', 'three\n'].map((text) => seal(text) as string);
  const file = lines.join('\n');
  for (let length = lines[0].length; length <= file.length; length++) {
    const whole = ['one', 'two', 'three'].filter((_, index) => file.slice(0, length).includes(lines[index]));
    const opened = await openJournal(cipher, 'journal', Buffer.from(file.slice(0, length)));
    expect(opened!.toString().trim().split('\n')).toEqual(whole);
  }
});
