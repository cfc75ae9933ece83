import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  DiscoveryError,
  expandPath,
  fieldOf,
  loadApi,
  methodOf,
  pathParameters,
  readDiscovery,
} from '../src/discovery/index.ts';

const get = {
  httpMethod: 'GET',
  path: 'v1/{+name}',
  flatPath: 'v1/shelves/{shelvesId}',
  parameters: {
    name: { location: 'path', type: 'string' },
    tags: { location: 'query', type: 'string', repeated: true },
  },
  response: { $ref: 'Shelf' },
};
const document = {
  name: 'library',
  version: 'v1',
  rootUrl: 'https://library.example/',
  resources: {
    rooms: { resources: { shelves: { methods: { get, count: { ...get, response: { $ref: 'Count' } } } } } },
  },
  schemas: {
    Count: { type: 'integer' },
    Shelf: {
      type: 'object',
      description: 'Prose.',
      properties: {
        id: { type: 'string', description: '[Output Only] Prose.' },
        wood: { type: 'string', enum: ['OAK'], enumDescriptions: ['Prose.'], description: 'Not output only.' },
        below: { type: 'object', additionalProperties: { $ref: 'Shelf' } },
      },
    },
  },
};

test('keeps the facts of the chosen methods and of the schemas that they reach', () => {
  const { methods, schemas } = readDiscovery(document, (id) => id.endsWith('.get'));
  expect(methods).toEqual({
    'rooms.shelves.get': {
      http: 'GET',
      path: get.path,
      flatPath: get.flatPath,
      query: { tags: { type: 'array', items: { type: 'string' } } },
      response: 'Shelf',
    },
  });
  expect(schemas).toEqual({
    Shelf: {
      type: 'object',
      fields: {
        id: { type: 'string', outputOnly: true },
        wood: { type: 'string', enum: ['OAK'] },
        below: { type: 'map', items: { type: 'ref', schema: 'Shelf' } },
      },
    },
  });
});

test('a document with any value in any place is read or refused, and nothing else', () => {
  const places = JSON.stringify(document).match(/:/g)!.length;
  fc.assert(
    fc.property(fc.nat(places), fc.jsonValue({ maxDepth: 2 }), (place, junk) => {
      let seen = 0;
      const damaged = JSON.parse(JSON.stringify(document), (_, value) => (seen++ === place ? junk : value));
      try {
        readDiscovery(damaged);
      } catch (error) {
        expect(error).toBeInstanceOf(DiscoveryError);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(() => readDiscovery({ ...document, schemas: {} })).toThrow('the schema Shelf is used but not declared');
});

test('a value stays text in a path', () => {
  expect(pathParameters('b/{bucket}/{+name}')).toEqual(['bucket', 'name']);
  expect(expandPath('b/{bucket}/{+name}', () => 'a/b?c')).toBe('b/a%2Fb%3Fc/a/b%3Fc');
});

test('a shipped table holds its API', async () => {
  const api = await loadApi('compute.v1');
  expect(methodOf(api, 'firewalls.insert')).toMatchObject({ http: 'POST', request: 'Firewall' });
  expect(fieldOf(api, 'Firewall', 'selfLink')).toMatchObject({ outputOnly: true });
  expect([methodOf(api, 'constructor'), fieldOf(api, 'Firewall', 'constructor')]).toEqual([undefined, undefined]);
});
