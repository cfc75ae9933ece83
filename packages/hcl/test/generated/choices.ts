/** The same seed gives the same choices on every machine. */
export function seededChoices(seed: number) {
  let state = seed;
  const random = () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  };
  const pick = <T>(options: readonly T[]) => options[Math.floor(random() * options.length)]!;
  return { random, pick };
}
