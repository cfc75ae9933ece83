import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addBlock, quote, removeAttribute, removeBlock, setAttribute } from '../../src/index.ts';
import { expressionText, fileText, outline, source } from '../syntax/examples.ts';

const b = [{ type: 'b' }];

test.each([
  ['b {\n\ta   =  1 # keep\n}', '2', 'b {\n\ta   =  2 # keep\n}'],
  ['b {\n\tz=1\n  # end\n}', '2', 'b {\n\tz=1\n  # end\n\ta = 2\n}'],
  ['b {}\n', '2', 'b {\n  a = 2\n}\n'],
  ['b { z = 1 }\n', '2', 'b {\n  z = 1\n  a = 2\n}\n'],
  ['\ufeffb {\r\n}\r\n', '[\n  1,\n]', '\ufeffb {\r\n  a = [\r\n    1,\r\n  ]\r\n}\r\n'],
  ['b {\n  a = 1\n}', '<<E\ntext\nE\n', 'b {\n  a = <<E\ntext\nE\n}'],
  ['b { a = 1 }', '<<E\ntext\nE\n', 'b { a = (<<E\ntext\nE\n) }'],
  ['b { a = 1 }', '1 +\n2 # dropped', 'b { a = (1 +\n2) }'],
  ['b { a = 1 }', quote('${x}"\n'), 'b { a = "$${x}\\"\\n" }'],
])('sets in %j the value %j', (text, value, expected) => {
  expect(setAttribute(source(text), b, 'a', value).text).toBe(expected);
});

test.each([
  ['# above\na = [\n1]\nz  = 2\n', '# above\nz  = 2\n'],
  ['  a = 1 # keep\n', '  # keep\n'],
  ['\ufeffa = 1\r\nz = 2', '\ufeffz = 2'],
  ['z = 2', 'z = 2'],
])('removes from %j', (text, expected) => {
  expect(removeAttribute(source(text), [], 'a').text).toBe(expected);
});

test('adds and removes blocks', () => {
  const added = addBlock(source('b {\n    z=1\n}'), b, { type: 'c', labels: ['"l"'] }, 'y = 1\n\nd {}');
  expect(added.text).toBe('b {\n    z=1\n\n    c "\\"l\\"" {\n      y = 1\n\n      d {}\n    }\n}');
  expect(addBlock(source('a = 1 # end'), [], { type: 'c' }).text).toBe('a = 1 # end\n\nc {\n}\n');
  expect(removeBlock(source('b { n = 0 }\nb { n = 1 }\n'), [{ type: 'b', index: 1 }]).text).toBe('b { n = 0 }\n');
});

test.each([
  [() => setAttribute(source(''), [], 'a', '1\nb = 2'), 'Extra characters'],
  [() => setAttribute(source(''), [], 'a = 1\nb', '2'), 'Invalid name'],
  [() => setAttribute(source('b {'), [], 'a', '1'), 'Unclosed configuration block'],
  [() => addBlock(source(''), [], { type: 'b' }, '}\nc {'), 'This brace closes nothing'],
  [() => removeBlock(source('b {}\nb {}'), b), 'Several blocks match'],
  [() => removeBlock(source('b "web" {}'), [{ type: 'b', labels: ['wbe'] }]), 'No such block'],
])('refuses %#', (edit, message) => {
  expect(edit).toThrow(message);
});

test('an attribute that is added, changed and removed leaves the file as it was', () => {
  const property = fc.property(fileText, expressionText, expressionText, (inside, first, second) => {
    const text = `b {\n${inside}}\n`;
    const changed = setAttribute(setAttribute(source(text), b, 'added', first), b, 'added', second);
    expect(outline(changed.text)).toBe(outline(`b {\n${inside}added = ${second}\n}\n`));
    expect(removeAttribute(changed, b, 'added').text).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
