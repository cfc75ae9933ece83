import { countPredecessors, sortTopologically } from './topology.ts';

/** Returns whether it succeeded. What follows a failed task never starts. */
export type Task = () => boolean | Promise<boolean>;

/** Tasks that run as soon as all that precede them have succeeded. */
export class TaskGraph {
  private readonly tasks: (Task | undefined)[] = [];
  private readonly followers: number[][] = [];
  private readonly preferences: Map<number, Map<number, number>> = new Map();

  /** Without a task this is a barrier, which joins M tasks to N with M + N edges. */
  add(task?: Task): number {
    this.followers.push([]);
    return this.tasks.push(task) - 1;
  }

  /** An edge with a finite `weight` is a preference: the lightest one on a cycle gives way. */
  order(first: number, second: number, weight: number = Infinity): void {
    this.followers[first]!.push(second);
    if (weight === Infinity) return;
    const weights = this.preferences.get(first) ?? new Map<number, number>();
    this.preferences.set(first, weights.set(second, Math.max(weight, weights.get(second) ?? 0)));
  }

  /** Drops preferences until no cycle is left. Returns a cycle that has none to drop. */
  breakCycles(): number[] | undefined {
    for (;;) {
      const { cycle } = sortTopologically(this.followers);
      if (!cycle) return undefined;
      const edges = cycle.map((first, index) => {
        const second = cycle[(index + 1) % cycle.length]!;
        return { first, second, weight: this.preferences.get(first)?.get(second) ?? Infinity };
      });
      const lightest = edges.reduce((left, right) => (right.weight < left.weight ? right : left));
      if (lightest.weight === Infinity) return cycle;
      this.followers[lightest.first] = this.followers[lightest.first]!.filter((node) => node !== lightest.second);
    }
  }

  /** Always waits for the tasks in flight, even when one has thrown. */
  async run(mayStart: () => boolean): Promise<void> {
    const waiting = countPredecessors(this.followers);
    const ready: number[] = [];
    waiting.forEach((count, node) => count === 0 && ready.push(node));
    const crashes: unknown[] = [];
    let running = 0;
    let wake = (): void => {};

    const start = async (node: number): Promise<void> => {
      running++;
      try {
        const outcome = this.tasks[node]?.() ?? true;
        if (typeof outcome === 'boolean' ? outcome : await outcome) {
          for (const follower of this.followers[node]!) if (--waiting[follower]! === 0) ready.push(follower);
        }
      } catch (error) {
        crashes.push(error);
      }
      running--;
      wake();
    };

    for (let next = 0; ;) {
      while (next < ready.length && crashes.length === 0 && mayStart()) void start(ready[next++]!);
      if (running === 0) break;
      await new Promise<void>((resolve) => (wake = resolve));
    }
    if (crashes.length > 0) throw crashes[0];
  }
}
