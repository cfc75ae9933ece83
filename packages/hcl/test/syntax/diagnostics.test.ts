import { expect, test } from 'vitest';
import { didYouMean, position, renderDiagnostic, suggest, type Diagnostic } from '../../src/internal.ts';
import { source } from './examples.ts';

function about(text: string, word: string): Diagnostic {
  const start = text.indexOf(word);
  const range = { source: source(text), start, end: start + word.length };
  return { severity: 'error', code: 'test', summary: 'Wrong', detail: 'One two three.\n  kept as it is', range };
}

test('shows the place, the line, a marker and the wrapped detail', () => {
  expect(renderDiagnostic({ ...about('b {\r\n\te\u0301 = bad\r\n}', 'bad'), address: 'a.b' }, { width: 9 })).toBe(
    [
      'Error: Wrong\n',
      '  with a.b,',
      '  on main.tf line 2:',
      '   2:   e\u0301 = bad',
      '            ^^^\n',
      'One two\nthree.\n  kept as it is\n',
    ].join('\n'),
  );
});

test('crops a long line around the mistake', () => {
  const [, , , code, marker] = renderDiagnostic(about(`${'a'.repeat(9000)}XYZ${'b'.repeat(9000)}`, 'XYZ')).split('\n');
  expect(code).toMatch(/^ {3}1: \.\.\.a{40}XYZb{117}\.\.\.$/);
  expect(marker!.indexOf('^^^')).toBe(code!.indexOf('XYZ'));
});

test('passes no control character to the terminal', () => {
  const noisy = '\u001b[2J\u009b\u202e\r!';
  const text = renderDiagnostic({ ...about(`${noisy} bad`, 'bad'), summary: noisy, detail: noisy, address: noisy });
  expect(text).toMatch(/^[ -~\n]+$/);
  expect(text).toContain('\\u001b[2J');
});

test('colours only when asked', () => {
  const warning: Diagnostic = { severity: 'warning', code: 'test', summary: 'Odd', detail: '' };
  expect(renderDiagnostic(warning)).toBe('Warning: Odd\n');
  expect(renderDiagnostic(warning, { color: true })).toContain('\u001b[1;33mWarning:');
});

test('columns count characters as a reader does', () => {
  expect(position(source('a\n😀e\u0301x'), 6)).toEqual({ line: 2, column: 3 });
});

test.each([
  ['cuont', 'count'],
  ['FOR_EACH', 'for_each'],
  ['foreach', 'for_each'],
  ['x', undefined],
  ['provider', undefined],
])('suggests for %s', (name, expected) => {
  expect(suggest(name, ['id', 'count', 'for_each'])).toBe(expected);
  expect(didYouMean(name, ['id', 'count', 'for_each'])).toBe(expected ? ` Did you mean "${expected}"?` : '');
});
