import type { Progress } from '@clusterkit/artifacts';

const WIDEST = 24;
const NARROWEST = 5;

const mebibytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(1);

/** With a space after it, or nothing if there are too few columns. */
export function bar(done: number, total: number, columns: number): string {
  const width = Math.min(WIDEST, columns - '[] '.length);
  if (width < NARROWEST) return '';
  return `[${'#'.repeat(Math.floor(width * Math.min(1, done / total))).padEnd(width, '.')}] `;
}

export function transferText({ received, total }: Progress, columns: number): string {
  if (!total) return `${mebibytes(received)} MiB`;
  const figures = `${mebibytes(received).padStart(mebibytes(total).length)} of ${mebibytes(total)} MiB`;
  return bar(received, total, columns - figures.length) + figures;
}
