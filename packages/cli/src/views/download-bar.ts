import type { Progress } from '@clusterkit/artifacts';
import type { Invocation } from '../command.ts';
import { transferText } from '../render/bar.ts';
import { withFooter } from './live-footer.ts';

const LABEL = 'Downloading ';

/** On standard error, for a command that has no other progress to show. */
export function withDownloadBar<T>(
  { context: { stderr }, ui }: Invocation,
  work: (onProgress: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  let latest: Progress | undefined;
  const lines = (columns: number): string[] =>
    latest ? [(LABEL + transferText(latest, columns - LABEL.length - 1)).slice(0, columns - 1)] : [];
  const run = (): Promise<T> => work((progress) => void (latest = progress));
  return ui.mayRedraw(stderr) ? withFooter(stderr, lines, run) : run();
}
