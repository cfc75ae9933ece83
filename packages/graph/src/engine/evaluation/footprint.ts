// Each expression has limits of its own, but many values that keep to them can still fill memory.
import { getHeapStatistics } from 'node:v8';
import { sizeOf, type Diagnostics, type Range, type Value } from '@clusterkit/hcl/internal';

/** The plan and the state write every argument out, even where instances share it. Twice this fits in a state. */
const MOST_ARGUMENT_PARTS = 7_000_000;
/** About 8 MiB of text. Most runs never come to a first look. */
const PARTS_BETWEEN_LOOKS = 250_000;
/** The rest of the heap is for the next expression, and for ending the run in good order. */
const FULLEST_HEAP = 0.75;

/** What the values of one walk take up together. Too much is an error. */
export class Footprint {
  private argumentParts: number = 0;
  private partsSinceLook: number = 0;

  /** Values share their parts, so only the heap knows what they cost. */
  add(value: Value, range: Range | undefined, diagnostics: Diagnostics): void {
    if ((this.partsSinceLook += sizeOf(value)) < PARTS_BETWEEN_LOOKS) return;
    this.partsSinceLook = 0;
    const { used_heap_size: used, heap_size_limit: heap } = getHeapStatistics();
    const most = heap * FULLEST_HEAP;
    if (used <= most) return;
    const detail =
      `With this one, the values of the run take more than the limit of ${Math.round(most / 2 ** 20)} MiB of memory. ` +
      'Make them smaller, or allow more with NODE_OPTIONS=--max-old-space-size=MIB.';
    diagnostics.error('value-too-large', 'Values too large', detail, range);
  }

  addArguments(config: Value, range: Range | undefined, diagnostics: Diagnostics): void {
    if ((this.argumentParts += sizeOf(config)) <= MOST_ARGUMENT_PARTS) return this.add(config, range, diagnostics);
    const detail =
      `With this one, the arguments of all instances have more than the limit of ${MOST_ARGUMENT_PARTS} parts, ` +
      'or about 200 MiB of text. Pass large content by its path, or split the configuration.';
    diagnostics.error('value-too-large', 'Values too large', detail, range);
  }
}
