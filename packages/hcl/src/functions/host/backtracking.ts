// For patterns that need lookaround or come from a glob, and so cannot go to RE2.
import { createContext, runInContext, type Context } from 'node:vm';

const MAX_MATCH_MS = 1000;
const HARMLESS_TRIES = 1e8;

export class SlowPattern extends Error {}

let context: Context | undefined;

/** Each repetition can end anywhere, and each choice doubles the ways. A repeated group has no such bound. */
function mostTries({ source }: RegExp, texts: readonly string[]): number {
  if (/\)[*+{]/.test(source)) return Infinity;
  const [repetitions, choices] = [source.split(/[*+{]/).length, source.split(/[?|]/).length];
  return texts.reduce((sum, { length }) => sum + (length + 1) ** repetitions * 2 ** choices, 0);
}

/** The texts that a user's pattern matches. Throws `SlowPattern` when it backtracks for too long. */
export function matching(pattern: RegExp, texts: readonly string[]): string[] {
  const work = (): string[] => texts.filter((text) => pattern.test(text));
  // The watchdog is a thread, which costs far more than a usual match.
  if (mostTries(pattern, texts) < HARMLESS_TRIES) return work();
  context ??= createContext();
  context['work'] = work;
  // The timeout goes by the clock, so a try that got little of the processor is repeated.
  for (const before = process.cpuUsage(); process.cpuUsage(before).user < MAX_MATCH_MS * 900;) {
    try {
      return runInContext('work()', context, { timeout: MAX_MATCH_MS }) as string[];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    }
  }
  throw new SlowPattern(`The pattern takes more than the limit of ${MAX_MATCH_MS / 1000} s to match. Simplify it.`);
}

export function matches(pattern: RegExp, text: string): boolean {
  return matching(pattern, [text]).length > 0;
}
