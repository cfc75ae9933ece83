const MILLISECONDS: ReadonlyMap<string, number> = new Map([
  ['ns', 1e-6],
  ['us', 1e-3],
  ['µs', 1e-3],
  ['ms', 1],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
]);

/** A duration such as `1m30s`, in milliseconds. */
export function parseTimeout(text: string): number | undefined {
  let total = 0;
  const rest = text.replace(/(\d+(?:\.\d*)?|\.\d+)([a-zµ]+)/gy, (_match, count: string, unit: string) => {
    total += Number(count) * (MILLISECONDS.get(unit) ?? NaN);
    return '';
  });
  return rest === '' && total > 0 ? total : undefined;
}
