// Against a stand-in: a small HTTPS server on loopback with an OpenAPI document.
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { createCertificate, generateKey, privateKeyPem } from '@clusterkit/providers-core/x509';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { GoogleClient } from '../../src/client/index.ts';
import { changedPaths, isEqual, mergePatch, patched } from '../../src/deployment-manager/comparison.ts';
import { Drivers } from '../../src/deployment-manager/drivers.ts';
import { parseMappingExpression } from '../../src/deployment-manager/type-provider/expression.ts';

const TOKEN = 'token-of-the-test';
const bearer = {
  fieldName: 'Authorization',
  location: 'HEADER',
  value: '$.concat("Bearer ", $.googleOauth2AccessToken())\n',
};
const body = {
  in: 'body',
  schema: { required: ['size'], properties: { name: { type: 'string' }, size: { type: 'integer' } } },
};
const parameters = [body, { in: 'query', name: 'shared' }];
const paths = { '/things': { post: { parameters } }, '/things/{name}': { get: {}, put: {}, delete: {} } };

async function identity() {
  const key = await generateKey({ algorithm: 'ECDSA', curve: 'P256' });
  const { pem } = await createCertificate({
    subject: { commonName: 'things' },
    key,
    notBefore: new Date(Date.now() - 60_000),
    notAfter: new Date(Date.now() + 3_600_000),
    usages: ['digital_signature', 'cert_signing', 'server_auth'],
    isCa: true,
    ipAddresses: ['127.0.0.1'],
  });
  return { cert: pem, key: privateKeyPem(key) };
}

async function scene() {
  const own = await identity();
  const seen: { line: string; authorization?: string; body: string }[] = [];
  const state = { refusals: 0, time: 0, link: '/operations/1', onSleep: async () => {} };
  const server = createServer(own, async (request, response) => {
    const { method, url, headers } = request;
    seen.push({
      line: `${method} ${url}`,
      authorization: headers.authorization,
      body: (await request.toArray()).join(''),
    });
    if (state.refusals-- > 0)
      return void response.writeHead(401).end(JSON.stringify({ message: headers.authorization }));
    const operation = { link: state.link, status: method === 'POST' ? 'RUNNING' : 'DONE' };
    response.end(JSON.stringify(url === '/openapi' ? { swagger: '2.0', paths } : operation));
  });
  const listen = (port: number) => new Promise<void>((resolve) => server.listen(port, '127.0.0.1', resolve));
  await listen(0);
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const env = { GOOGLE_OAUTH_ACCESS_TOKEN: TOKEN, GCE_METADATA_HOST: `127.0.0.1:${port}` };
  const sleep = (ms: number) => ((state.time += ms), state.onSleep());
  const client = new GoogleClient({ env, directory: '.', clock: { now: () => state.time, sleep } });
  const driver = (
    definition: object,
    properties: Record<string, unknown> = { name: 'a', size: 1 },
    emulated = false,
  ) => {
    const typeProvider = {
      descriptorUrl: `https://127.0.0.1:${port}/openapi`,
      customCertificateAuthorityRoots: [btoa(own.cert)],
      ...definition,
    };
    const spec = { name: 'thing', type: 'p/things:/things', project: 'p', properties, typeProvider };
    return new Drivers(env).for(spec, { client, env, emulated, limits: { deadline: 600_000 } });
  };
  const create = async (...args: Parameters<typeof driver>) => (await driver(...args)).create(async () => {});
  return { seen, state, driver, create, port, server, listen };
}

const authorized = { options: { inputMappings: [bearer] } };

describe('a type provider', () => {
  it('waits for a server that refuses connections, and then tokens', async () => {
    const { seen, state, create, server, listen, port } = await scene();
    await new Promise((resolve) => server.close(resolve));
    state.refusals = 2;
    state.onSleep = async () => {
      if (state.time > 1000 && !server.listening) await listen(port);
    };
    expect((await create(authorized)).id).toBe('things/a');
    expect(seen.map(({ line }) => line)).toEqual([...Array(3).fill('GET /openapi'), 'POST /things', 'GET /things/a']);
    expect(new Set(seen.map(({ authorization }) => authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
  });

  it('gives up on a lasting 401 after two minutes, without showing the token', async () => {
    const { state, driver } = await scene();
    state.refusals = Infinity;
    await expect(driver(authorized)).rejects.toThrow(
      /401: Bearer \(sensitive value\) This went on for 120 seconds. Check the type/,
    );
    expect(state.time).toBeLessThan(131_000);
  });

  it('sends a token only where a mapping asks, and only over verified TLS', async () => {
    const { seen, driver, create, port } = await scene();
    const foreign = { customCertificateAuthorityRoots: [btoa((await identity()).cert)] };
    await expect(driver({ ...authorized, ...foreign })).rejects.toThrow('Check customCertificateAuthorityRoots');
    await expect(driver({ ...authorized, customCertificateAuthorityRoots: [] })).rejects.toThrow('self-signed');
    await expect(driver({ ...authorized, descriptorUrl: `http://127.0.0.1:${port}/` })).rejects.toThrow('without TLS');
    await expect(driver({ descriptorUrl: 'https://things.invalid/' }, {}, true)).rejects.toThrow('only this machine');
    await create({ options: { inputMappings: [{ ...bearer, methodMatch: '^POST$' }] } });
    expect(seen.map(({ authorization }) => authorization)).toEqual([undefined, `Bearer ${TOKEN}`, undefined]);
  });

  it('applies overrides and virtual properties, and polls on its own server only', async () => {
    const { seen, state, create } = await scene();
    const options = {
      virtualProperties: 'properties: {label: {type: string}}',
      inputMappings: [
        { fieldName: 'name', location: 'PATH', value: '$.resource.properties.label' },
        { fieldName: 'name', location: 'BODY', value: '$.resource.properties.label' },
        {
          fieldName: 'owner',
          location: 'QUERY',
          methodMatch: 'post',
          value: 'concat($.project, "&", $.resource.name)',
        },
      ],
      asyncOptions: [
        { methodMatch: 'post', pollingOptions: { pollingLink: '$.link', finishCondition: '$.status == "DONE"' } },
      ],
    };
    const definition = { collectionOverrides: [{ collection: '/things', options }] };
    await create(definition, { label: 'b/c', size: 2 });
    expect(seen.slice(1).map((each) => each.line + each.body)).toEqual([
      'POST /things?owner=p%26thing{"size":2,"name":"b/c"}',
      'GET /operations/1',
      'GET /things/b%2Fc',
    ]);
    state.link = 'https://127.0.0.1:1/operations/1';
    await expect(create(definition, { label: 'b', size: 2 })).rejects.toThrow('gives no link on');
  });

  it.each([true, false, 0, 'yes'])('sends the property %j where the API takes it in the query', async (shared) => {
    const { seen, create } = await scene();
    await create({}, { name: 'a', size: 1, shared });
    expect(seen[1]).toMatchObject({ line: `POST /things?shared=${shared}`, body: '{"name":"a","size":1}' });
  });

  it('validates as its options say, and refuses what it does not know', async () => {
    const { driver } = await scene();
    const warnings = async (validationOptions: object) =>
      (await driver({ options: { validationOptions } }, { name: 1, colour: 'red' })).warnings!();
    await expect(warnings({})).rejects.toThrow(
      'The property size is required. The property name must be of type string.',
    );
    expect(await warnings({ schemaValidation: 'IGNORE', undeclaredProperties: 'IGNORE_WITH_WARNINGS' })).toEqual([
      'The API declares no property colour.',
    ]);
    await expect(driver({ credential: { useProjectDefault: true } })).rejects.toThrow('cannot have useProjectDefault');
  });
});

describe('mapping expressions', () => {
  it.each([
    ['$.ifNull($.a.missing, $.a.list[1])', 'y'],
    ['$.joinKeys($.a)', 'list,odd-name'],
    ["$.getElement($.a['list'], 0)", 'x'],
    ['$.matches($.a.odd-name, "v[0-9]+") && ($.a.list != null || false)', true],
    ['$.concat("a", $.constructor)', undefined],
  ])('%s', (text, value) => {
    expect(parseMappingExpression(text).evaluate({ root: { a: { list: ['x', 'y'], 'odd-name': 'v12' } } })).toBe(value);
  });

  it('reads any text, or says why not', () => {
    const piece = fc.constantFrom('$', '.', 'a', 'concat', '(', ')', '[', ']', ',', '"s"', '"', '==', '&&', '1', ' ');
    const outcome = (text: string) => {
      try {
        return typeof parseMappingExpression(text).evaluate;
      } catch (error) {
        return (error as Error).message;
      }
    };
    const property = fc.property(fc.array(piece), (pieces) =>
      /^function$|cannot be read/.test(outcome(pieces.join(''))),
    );
    fc.assert(property, { seed: 7, numRuns: 1000 });
    expect(outcome('('.repeat(10_000))).toContain('nested more than 32 deep');
  });
});

it('makes a merge patch that leads from any properties to any others', () => {
  const { object } = fc.letrec<{ object: Record<string, unknown> }>((tie) => ({
    object: fc.dictionary(
      fc.constantFrom('a', 'b', 'toString'),
      fc.oneof({ maxDepth: 3 }, fc.nat(2), fc.array(fc.nat(1)), tie('object')),
    ),
  }));
  const property = fc.property(object, object, (from, to) => {
    expect(patched(from, mergePatch(from, to))).toEqual(to);
    expect(changedPaths(from, to).length === 0).toBe(isEqual(from, to));
  });
  fc.assert(property, { seed: 7 });
});
