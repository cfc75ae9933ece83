import type { Footer, Sink } from '../context.ts';

const REDRAW_MS = 100;

/** Keeps a footer fresh while the work goes on. Work that ends at once never shows one. */
export async function withFooter<T>(sink: Sink, footer: Footer, work: () => Promise<T>): Promise<T> {
  const timer = setInterval(() => sink.setFooter?.(footer), REDRAW_MS).unref();
  try {
    return await work();
  } finally {
    clearInterval(timer);
    sink.setFooter?.(undefined);
  }
}
