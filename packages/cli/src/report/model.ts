// A plan as plain text and numbers, with nothing sensitive in it. The page's script reads this too.
import type { Link } from '../drawing/layout.ts';

/** The gravest first. */
export const KINDS = {
  destroy: { symbol: '-', label: 'Destroy' },
  replace: { symbol: '±', label: 'Replace' },
  update: { symbol: '~', label: 'Update' },
  create: { symbol: '+', label: 'Create' },
  forget: { symbol: '.', label: 'Forget' },
  import: { symbol: '↓', label: 'Import' },
  move: { symbol: '→', label: 'Move' },
  read: { symbol: '<', label: 'Read' },
  unchanged: { symbol: '=', label: 'Unchanged' },
} as const;

export type Kind = keyof typeof KINDS;

export interface Section {
  readonly title: string;
  /** Each line begins with `+`, `-`, `~` or a space, and no value can fake that. */
  readonly diff: readonly string[];
}

/** One object, whose address is the title. */
export interface Entry extends Section {
  readonly kind: Kind;
  /** Why it is destroyed or replaced. */
  readonly reason?: string;
}

export interface Report {
  /** The "Plan:" line, or what stands in its place. */
  readonly summary: string;
  /** Set when objects are destroyed. */
  readonly caution?: string;
  /** The workspace, the time, and whatever limits the plan. */
  readonly facts: readonly string[];
  /** In the order of `KINDS`. */
  readonly entries: readonly Entry[];
  /** Outputs and drift. */
  readonly sections: readonly Section[];
}

export interface Leaf {
  readonly title: string;
  readonly caption: string;
  /** A position in `entries`. */
  readonly entry: number;
}

/** A module, or a resource with several instances. */
export interface Group {
  readonly title: string;
  readonly caption: string;
  readonly members: readonly (Group | Leaf)[];
  readonly links: readonly Link[];
}

export interface PageData extends Report {
  readonly root: Group;
}
