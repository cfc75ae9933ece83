import { compareAddresses, storedValue } from '@clusterkit/graph/internal';
import type { State, StoredObject } from '@clusterkit/graph/internal';
import { type Secrets, SENSITIVE, withMarks } from '@clusterkit/hcl/internal';
import { declaration, schemaOf } from './change.ts';
import type { RenderOptions, Schemas } from './change.ts';
import { renderDiff } from './diff-text.ts';
import type { Layout } from './diff-text.ts';
import { diffObjects, diffValues } from './diff.ts';
import { sortedOutputs } from './literal.ts';
import { printable } from './text.ts';
import { copiesIn } from './copies.ts';

function layoutOf({ style }: RenderOptions): Layout {
  return { style, symbols: false, showUnchanged: true, depth: 0 };
}

/** As `state show` prints it, with a final newline. */
export function renderStoredObject(
  object: StoredObject,
  schemas: Schemas,
  copies: Secrets,
  options: RenderOptions,
): string {
  const { address, deposed, tainted } = object;
  const schema = schemaOf(address, schemas);
  const value = copies.mark(storedValue(object, schema));
  const taint = tainted ? ' (tainted)' : '';
  const status = deposed === undefined ? taint : ` (deposed object ${deposed})`;
  const body = renderDiff(diffObjects(value, value, schema.block, [], options.reveal), layoutOf(options), false);
  return `# ${printable(`${address.text}:${status}`)}\n${declaration(address)} ${body}\n`;
}

export function* renderState(state: State, schemas: Schemas, options: RenderOptions): Generator<string> {
  const copies = copiesIn(state, schemas);
  const objects = [...state.objects.values()].sort((left, right) => compareAddresses(left.address, right.address));
  if (objects.length === 0 && state.outputs.size === 0)
    yield 'The state file is empty. No resources are represented.\n';
  for (const [index, object] of objects.entries())
    yield (index > 0 ? '\n' : '') + renderStoredObject(object, schemas, copies, options);
  if (state.outputs.size > 0) yield '\n\nOutputs:\n\n';
  for (const [name, output] of sortedOutputs(state.outputs)) {
    const value = output.sensitive ? withMarks(output.value, SENSITIVE) : copies.mark(output.value);
    const diff = diffValues(value, value, { type: value.type, replacePaths: [], reveal: options.reveal });
    yield `${printable(name)} = ${renderDiff(diff, layoutOf(options), false)}\n`;
  }
}
