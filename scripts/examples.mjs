import { readFileSync } from 'node:fs';

/** Each TypeScript block of a Markdown page. What it prints stands in a `text` block straight after it. */
export function examplesIn(page) {
  const blocks = readFileSync(page, 'utf8').matchAll(/^```ts\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?/gms);
  return Array.from(blocks, ([, code, printed = '']) => ({ code, printed }));
}
