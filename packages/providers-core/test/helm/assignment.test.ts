import { stringifyJson, type Json } from '@clusterkit/hcl';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAssignment, valueAtPath, withSetting } from '../../src/helm/assignment.ts';

const valuesOf = (text: string, asStrings = false) => parseAssignment(text, asStrings).reduce<Json>(withSetting, {});

test.each([
  ['a=', '{"a":""}'],
  ['a=null,b=False,c=0,d=01,e=1.5', '{"a":null,"b":false,"c":0,"d":"01","e":"1.5"}'],
  ['a=9223372036854775807,b=9223372036854775808', '{"a":9223372036854775807,"b":"9223372036854775808"}'],
  ['a[2].b=c=d', '{"a":[null,null,{"b":"c=d"}]}'],
  ['a={x,1},b=\\{y}', '{"a":["x",1],"b":"{y}"}'],
  ['__proto__.a=1', '{"__proto__":{"a":1}}'],
])('%s', (text, json) => expect(stringifyJson(valuesOf(text))).toBe(json));

test.each(['a=hunter,2', 'a={hunter', 'a[-1]=hunter', 'a[99999]=hunter', 'a[0]b=hunter', `${'a.'.repeat(99)}a=hunter`])(
  '%s is refused without being quoted',
  (text) => expect(() => valuesOf(text)).toThrow(/^(?!.*hunter)/),
);

test('any escaped keys and value arrive as they were', () => {
  const escaped = (text: string) => text.replace(/[\\=,.[{]/g, '\\$&');
  fc.assert(
    fc.property(fc.array(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 4 }), fc.string(), (path, value) => {
      expect(valueAtPath(valuesOf(`${path.map(escaped).join('.')}=${escaped(value)}`, true), path)).toBe(value);
    }),
    { seed: 1 },
  );
});
