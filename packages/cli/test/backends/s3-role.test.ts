// Through the bundle, against a stand-in for STS and S3 that checks no signature.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../../../../test/cli.ts';
import { backendBlock, folderAt, RESOURCES } from './folder.ts';

const ROLE = `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId>
  <SecretAccessKey>s</SecretAccessKey><SessionToken>session</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
  </Credentials></AssumeRoleResult></AssumeRoleResponse>`;

test('s3 assumes a role, sends its encryption settings, and bears a server without conditional writes', async () => {
  let asked = new URLSearchParams();
  let written = {};
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    if (method === 'POST') asked = new URLSearchParams(body);
    if (method === 'POST') response.end(ROLE);
    else if (method !== 'PUT') response.writeHead(url!.includes('list-type') ? 200 : 404).end();
    else if (headers['if-none-match']) response.writeHead(501).end();
    else response.writeHead(200, { etag: '"1"' }).end(void (written = headers));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const settings = `
    bucket = "b"
    key = "k"
    region = "eu-west-1"
    encrypt = true
    kms_key_id = "alias/states"
    acl = "private"
    assume_role = { role_arn = "arn:aws:iam::1:role/r", duration = "1h", external_id = "x" }`;
  const { cwd, env } = folderAt(
    `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    { 'main.tf': backendBlock('s3', settings) + RESOURCES },
    { AWS_ACCESS_KEY_ID: 'OWN', AWS_SECRET_ACCESS_KEY: 'own' },
  );
  for (const args of [['init'], ['apply', '-auto-approve']])
    expect(await runCli(args, { cwd, env })).toMatchObject({ code: 0 });
  expect(Object.fromEntries(asked)).toMatchObject({
    RoleArn: 'arn:aws:iam::1:role/r',
    DurationSeconds: '3600',
    ExternalId: 'x',
  });
  expect(written).toMatchObject({
    authorization: expect.stringMatching(/Credential=ROLE\/\d+\/eu-west-1\/s3\//),
    'x-amz-security-token': 'session',
    'x-amz-server-side-encryption': 'aws:kms',
    'x-amz-server-side-encryption-aws-kms-key-id': 'alias/states',
    'x-amz-acl': 'private',
  });
});
