import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { project, runInProcess } from '../../../test/cli.ts';
import { commands } from '../src/commands/table.ts';
import { parseFlags, splitWords } from '../src/flags.ts';

const table = { on: { help: '' }, name: { help: '', value: 'X' }, old: { refused: 'Gone.' } };

describe('flags', () => {
  test.each([
    ['-on -name a', true, 'a', []],
    ['--on=false --name=a=b x', false, 'a=b', ['x']],
    ['-name -on', false, '-on', []],
    ['x -5 -on', true, undefined, ['x', '-5']],
    ['-name=a -name=b -- -on', false, 'b', ['-on']],
    ['-', false, undefined, ['-']],
  ])('%s', (line, on, name, args) => {
    const parsed = parseFlags(line.split(' '), table);
    expect([parsed.flags.on('on'), parsed.flags.text('name'), parsed.args]).toEqual([on, name, args]);
  });

  test.each([
    ['-nam=a', /Unknown flag -nam: Did you mean "-name"/],
    ['-constructor', /Unknown flag/],
    ['-name', /needs a value/],
    ['-on=yes', /true or false/],
    ['-old', /-old is not supported: Gone/],
  ])('refuses %s', (word, message) => expect(() => parseFlags([word], table)).toThrow(message));

  test('durations', () => {
    const duration = (text) => parseFlags([`-name=${text}`], table).flags.duration('name');
    expect(['0', '1m30s', '1.5h', '250ms'].map(duration)).toEqual([0, 90_000, 5_400_000, 250]);
    for (const text of ['', '5', '-1s', '1d']) expect(() => duration(text)).toThrow(/a duration/);
  });

  test('words survive shell quoting', () => {
    const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
    const words = fc.array(fc.string({ unit: fc.constantFrom(...'a \'"\\$\n='.split('')) }));
    fc.assert(
      fc.property(words, (list) => {
        expect(splitWords(list.map(quote).join(' '))).toEqual(list);
      }),
      { seed: 1 },
    );
    expect(splitWords('-var "a=b \\"c\\""')).toEqual(['-var', 'a=b "c"']);
    expect(splitWords('-var "a')).toBeUndefined();
  });
});

function paths(entries, prefix = []) {
  return Object.entries(entries).flatMap(([name, entry]) =>
    entry.refused ? [] : [[...prefix, name].join(' '), ...paths(entry.subcommands ?? {}, [...prefix, name])],
  );
}

describe('dispatch', () => {
  const cwd = project();

  test('every command and group has help with an example', async () => {
    for (const path of paths(commands)) {
      const { code, stdout } = await runInProcess([...path.split(' '), '--help'], { cwd });
      expect([code, stdout]).toEqual([
        0,
        expect.stringMatching(new RegExp(`^Usage: clusterkit ${path} .*Example:\n.*clusterkit `, 's')),
      ]);
    }
  });

  test.each([
    ['plna', 'Unknown command'],
    ['providers absent', 'no folder "absent"'],
    ['login', '"login" is not supported'],
    ['providers lock', '"providers lock" is not supported'],
    ['plan extra', 'Unexpected argument "extra"'],
    ['import a.b', 'Missing argument ID'],
    ['-chdir=absent plan', 'no folder "absent"'],
    ['plan -chdir=x', 'before the command'],
    ['plan -destroy -refresh-only', 'Cannot combine'],
    ['plan -target-file=absent', 'absent'],
    ['plan', 'No configuration files'],
    ['show absent', 'absent'],
  ])('%s is one error', async (line, message) => {
    const { code, stdout, stderr } = await runInProcess(line.split(' '), { cwd });
    expect([code, stdout, stderr.match(/^Error: /gm)?.length]).toEqual([1, '', 1]);
    expect(stderr.replaceAll('\n', ' ')).toContain(message);
    expect(stderr).not.toContain('Internal error');
  });
});
