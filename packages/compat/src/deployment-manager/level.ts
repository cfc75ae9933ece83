import type { Range } from '@clusterkit/hcl';
import type { Document } from './document.ts';
import type { Dict } from './jinja/values.ts';

/** The configuration, or one call of a template. */
export interface Level {
  readonly document: Document;
  /** The entry that called the template. */
  readonly caller: Entry | undefined;
  readonly entries: Map<string, Entry>;
}

/** One item of a `resources` list. */
export interface Entry {
  readonly name: string;
  readonly type: string;
  readonly fields: Dict;
  readonly range: Range;
  readonly level: Level;
  /** What it expanded to, if it calls a template. */
  inner?: Level;
}
