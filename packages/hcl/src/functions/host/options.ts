import { unknownValue } from '../../values/index.ts';
import type { HclFunction } from '../function.ts';
import type { FindFunction } from '../table.ts';

export interface HostOptions {
  /** What relative paths start from. */
  readonly directory: string;
  /** What `~` stands for. Without it, a path that starts with `~` is refused. */
  readonly homeDirectory?: string;
  /** In RFC 3339 form. Without it, `plantimestamp()` is unknown. */
  readonly planTimestamp?: string;
  /** False makes `timestamp`, `uuid` and `bcrypt` unknown, as they must be while planning. */
  readonly impure: boolean;
  /** Further functions that templates may call. */
  readonly findFunction?: FindFunction;
}

/** For a function that gives another result each time. */
export function unpredictable(fn: HclFunction, { impure }: HostOptions): HclFunction {
  return impure ? fn : { ...fn, call: (_args, type) => unknownValue(type) };
}
