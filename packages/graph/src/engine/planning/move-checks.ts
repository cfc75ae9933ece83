import type { Diagnostics } from '@clusterkit/hcl';
import { resourceText, selectorText, type Selector } from '../../address.ts';
import type { Moved } from '../../module.ts';
import type { ModuleInstance } from '../evaluation/expansion.ts';
import type { Walk } from '../evaluation/walk.ts';

/** Refuses `moved` blocks that contradict one another or the instances that the walk found. */
export function checkMoves(walk: Walk, diagnostics: Diagnostics): void {
  const sources = new Map<string, string>();
  const destinations = new Map<string, string>();
  for (const place of walk.graph.places) {
    for (const moved of place.module.moved) {
      const whole = lastKey(moved.from) === undefined && lastKey(moved.to) === undefined;
      for (const instance of walk.instancesOf(place)) {
        const [from, to] = [moved.from, moved.to].map((end) => instance.prefix + selectorText(end)) as [string, string];
        const refuse = (summary: string, detail: string): void =>
          diagnostics.error('invalid-moved', summary, detail, moved.range);
        const tag = whole ? '*' : '';
        if (from === to) {
          refuse('Redundant move statement', `It moves ${from} to itself. Delete the block.`);
        } else if (stillDeclared(instance, moved, whole)) {
          refuse(
            'Moved object still exists',
            `It moves ${from} to ${to}, but ${from} is still declared. Rename that block.`,
          );
        } else if ((sources.get(from + tag) ?? to) !== to) {
          refuse(
            'Ambiguous move statements',
            `Another block moves ${from} to ${sources.get(from + tag)}. Keep one of the two.`,
          );
        } else if ((destinations.get(to + tag) ?? from) !== from) {
          refuse(
            'Ambiguous move statements',
            `Another block moves ${destinations.get(to + tag)} to ${to}. Keep one of the two.`,
          );
        }
        sources.set(from + tag, to);
        destinations.set(to + tag, from);
      }
    }
  }
}

const lastKey = ({ module, resource, key }: Selector): Selector['key'] => (resource ? key : module.at(-1)?.key);

function stillDeclared(start: ModuleInstance, { from }: Moved, whole: boolean): boolean {
  let holder: ModuleInstance | undefined = start;
  for (const { name, key } of from.resource ? from.module : from.module.slice(0, -1)) {
    holder = holder?.children.get(`module.${name}`)?.get(key);
  }
  const expansion = holder?.expansions.get(
    from.resource ? resourceText(from.resource) : `module.${from.module.at(-1)!.name}`,
  );
  return expansion !== undefined && (whole || expansion.members.some(({ key }) => key === lastKey(from)));
}
