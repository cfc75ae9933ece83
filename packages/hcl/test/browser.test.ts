import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { examplesIn } from '../../../scripts/examples.mjs';

/** Bundles a program for browsers, which fails on any Node-only import, and runs it without Node's globals. */
async function printedInBrowser(program: string): Promise<string[]> {
  const { outputFiles } = await build({
    stdin: { contents: program, loader: 'ts', resolveDir: fileURLToPath(new URL('.', import.meta.url)) },
    bundle: true,
    write: false,
    platform: 'browser',
    format: 'esm',
    conditions: ['@clusterkit/source'],
  });
  const printed: string[] = [];
  const console = { log: (line: unknown) => printed.push(String(line)) };
  await runInNewContext(`(async () => { ${outputFiles[0]!.text} })()`, { console });
  return printed;
}

test('parses and evaluates with nothing but the language itself', async () => {
  const printed = await printedInBrowser(`
    import { createScope, Diagnostics, parseExpression, toNative } from '@clusterkit/hcl';
    const diagnostics = new Diagnostics();
    const expression = parseExpression({ name: 'a', text: '[for n in [1, 2] : "é\${n / 4}"]' }, diagnostics);
    console.log(toNative(expression.evaluate(createScope({}), diagnostics)));
  `);
  expect(printed).toEqual(['é0.25,é0.5']);
});

test('the example in the README runs in a browser', async () => {
  const [{ code, printed }] = examplesIn(new URL('../README.md', import.meta.url));
  expect(await printedInBrowser(code)).toEqual(printed.trimEnd().split('\n'));
});
