import { messageOf } from '../failures.ts';

/** The outcome of one check of what a run will need, such as a credential, a host or a program. */
export interface Finding {
  readonly status: 'ok' | 'failed' | 'skipped';
  /** What was checked. Equal findings of several resources are shown once. */
  readonly subject: string;
  /** For a failure, its cause and remedy. */
  readonly detail: string;
}

/** `probe` says what it found, or throws an error whose message users may read. */
export async function probed(subject: string, probe: () => Promise<string>): Promise<Finding> {
  try {
    return { status: 'ok', subject, detail: await probe() };
  } catch (error) {
    return { status: 'failed', subject, detail: messageOf(error) };
  }
}

export function notYetKnown(subject: string): Finding {
  return { status: 'skipped', subject, detail: 'It depends on values that are not known yet.' };
}
