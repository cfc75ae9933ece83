import {
  childScope,
  createScope,
  Diagnostics,
  dynamicType,
  listType,
  numberType,
  objectType,
  parse,
  SENSITIVE,
  stringType,
  unknownValue,
  withMarks,
  fromNative,
} from '@clusterkit/hcl/internal';
import { bindBody, impliedType } from '../../src/schema/index.ts';

export const block = (attributes, blocks = {}) => ({
  attributes: new Map(Object.entries(attributes)),
  blocks: new Map(Object.entries(blocks)),
});
const text = { type: stringType, optional: true };
const rule = block({ port: { type: numberType, required: true }, id: { ...text, computed: true } });
const login = block({ user: text, password: { ...text, sensitive: true }, token: { ...text, writeOnly: true } });

export const schema = block(
  {
    name: text,
    id: { ...text, computed: true },
    arn: { type: stringType, computed: true },
    old: { ...text, deprecated: 'Use name.' },
    legacy: {
      type: listType(
        objectType(
          new Map([
            ['a', stringType],
            ['b', stringType],
          ]),
        ),
      ),
      optional: true,
    },
    nested: {
      type: listType(impliedType(rule)),
      nested: { nesting: 'list', block: rule },
      optional: true,
      computed: true,
    },
  },
  {
    list: { nesting: 'list', block: rule, maxItems: 2 },
    set: { nesting: 'set', block: rule },
    map: { nesting: 'map', block: login },
    single: { nesting: 'single', block: login },
    group: { nesting: 'group', block: block({ name: text }) },
    mixed: { nesting: 'list', block: block({ value: { type: dynamicType, optional: true } }) },
  },
);

const scope = childScope(
  createScope(),
  new Map([
    ['unknown', unknownValue()],
    ['secret', withMarks(fromNative({ hunter2: [1] }), SENSITIVE)],
  ]),
);

export function decode(source, against = schema) {
  const diagnostics = new Diagnostics();
  const body = bindBody(parse({ name: 'main.tf', text: source }, diagnostics), against, diagnostics);
  return { body, value: body.evaluate(scope, diagnostics), problems: diagnostics.items };
}
