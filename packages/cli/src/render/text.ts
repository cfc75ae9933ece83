// `printable` spells out control characters as JSON does, so it serves for JSON text too.
export { goQuote as quoted, printable } from '@clusterkit/hcl/internal';

const CODES = { bold: 1, red: 31, green: 32, yellow: 33, cyan: 36, gray: 90 } as const;

export type Style = Readonly<Record<keyof typeof CODES, (text: string) => string>>;

export function createStyle(color: boolean): Style {
  const paint = (name: keyof typeof CODES): ((text: string) => string) =>
    color ? (text) => `\u001b[${CODES[name]}m${text}\u001b[0m` : (text) => text;
  return {
    bold: paint('bold'),
    red: paint('red'),
    green: paint('green'),
    yellow: paint('yellow'),
    cyan: paint('cyan'),
    gray: paint('gray'),
  };
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
