import { printable } from './text.ts';

/** Text that stays on its line, whatever it holds. */
export function singleLine(text: string): string {
  return printable(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}

/** For the content of an HTML or XML element, or a quoted attribute. */
export function markupText(text: string): string {
  return singleLine(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
