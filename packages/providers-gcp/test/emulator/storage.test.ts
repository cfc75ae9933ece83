import { expect, test } from 'vitest';
import { cloud } from './client.ts';

const OBJECTS = 'storage/v1/b/files/o';
const upload = (name: string, query = '') => `POST upload/${OBJECTS}?uploadType=media&name=${name}${query}`;

async function bucket() {
  const client = await cloud();
  await client.ok('POST storage/v1/b?project=demo', { name: 'files' });
  return client;
}

test('generations guard writes and deletes, so only one of many takes a lock', async () => {
  const { send, ok, refusal } = await bucket();
  const attempts = await Promise.all(['a', 'b', 'c'].map((text) => send(upload('lock', '&ifGenerationMatch=0'), text)));
  expect(attempts.map(({ status }) => status).sort((left, right) => left - right)).toEqual([200, 412, 412]);
  const { generation } = await ok(`GET ${OBJECTS}/lock`);
  const next = await ok(upload('lock', `&ifGenerationMatch=${generation}`), 'd');
  expect(await refusal(`DELETE ${OBJECTS}/lock?ifGenerationMatch=${generation}`)).toMatch(/^412/);
  expect(await refusal('DELETE storage/v1/b/files')).toMatch(/^409 .*not empty/);
  await ok(`DELETE ${OBJECTS}/lock?ifGenerationMatch=${next.generation}`);
  await ok('DELETE storage/v1/b/files');
});

test('a multipart upload is hashed, and comes back by each way to download', async () => {
  const { ok, send, refusal } = await bucket();
  const parts = (metadata: object) =>
    `--x\r\nContent-Type: application/json\r\n\r\n${JSON.stringify(metadata)}\r\n--x\r\nContent-Type: text/plain\r\n\r\n123456789\r\n--x--\r\n`;
  const line = `POST upload/${OBJECTS}?uploadType=multipart`;
  const headers = { 'content-type': 'multipart/related; boundary=x' };
  // The check value of CRC-32C is e3069283.
  expect(await ok(line, parts({ name: 'a/v1/b c' }), headers)).toMatchObject({
    crc32c: '4waSgw==',
    size: '9',
    contentType: 'text/plain',
  });
  expect(await refusal(line, parts({ name: 'bad', crc32c: 'AAAAAA==' }), headers)).toMatch(/^400 .*hash/);
  for (const path of [
    `${OBJECTS}/a%2Fv1%2Fb%20c?alt=media`,
    `download/${OBJECTS}/a%2Fv1%2Fb%20c?alt=media`,
    'files/a/v1/b%20c',
  ]) {
    expect((await send(`GET ${path}`)).text).toBe('123456789');
  }
});

test('a resumable upload takes chunks, and one again', async () => {
  const { ok, send } = await bucket();
  const { headers } = await send(`POST upload/${OBJECTS}?uploadType=resumable`, { name: 'big' });
  const line = `PUT upload/${headers.get('location')!.split('/upload/')[1]}`;
  for (const text of ['xxx', 'abc'])
    expect((await send(line, text, { 'content-range': 'bytes 0-2/*' })).status).toBe(308);
  await ok(line, 'de', { 'content-range': 'bytes 3-4/5' });
  expect((await send('GET files/big')).text).toBe('abcde');
});

test('a list folds names at the delimiter', async () => {
  const { ok } = await bucket();
  for (const name of ['env/a', 'env/b/1', 'env/b/2', 'other']) await ok(upload(name), '');
  expect(await ok(`GET ${OBJECTS}?prefix=env/&delimiter=/`)).toMatchObject({
    items: [{ name: 'env/a' }],
    prefixes: ['env/b/'],
  });
});

test('access lists belong to their bucket', async () => {
  const { ok, emulator } = await bucket();
  await ok('POST storage/v1/b/files/acl', { entity: 'allUsers', role: 'READER' });
  expect((await ok('GET storage/v1/b/files/acl')).items).toMatchObject([{ entity: 'allUsers' }]);
  expect(emulator.objects()).toEqual(['storage/b/files']);
});
