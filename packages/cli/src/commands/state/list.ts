import { addressHint, findInstances, parseSelector } from '@clusterkit/graph/internal';
import type { InstanceAddress, State } from '@clusterkit/graph/internal';
import { failure, isJsonObject } from '@clusterkit/hcl/internal';
import type { Command } from '../../command.ts';
import { printable } from '../../render/text.ts';
import { stateFlags } from '../../shared-flags.ts';
import { choiceFlags, loadExisting, openChosenState } from './editing.ts';

function matching(state: State, text: string): InstanceAddress[] {
  const selector = parseSelector(text);
  const found = findInstances(state, selector);
  if (found.length > 0) return found;
  const resourceNoun = selector.key === undefined ? 'resource' : 'resource instance';
  const noun = selector.resource === undefined ? 'module' : resourceNoun;
  throw failure('state-no-match', `Unknown ${noun}`, `The state has no ${text}. ${addressHint(state, text)}`);
}

function hasId(state: State, { text }: InstanceAddress, id: string): boolean {
  const attributes = state.objects.get(text)?.attributes;
  return isJsonObject(attributes) && attributes.id === id;
}

export const command: Command = {
  arguments: '[ADDRESS...]',
  example: 'clusterkit state list module.k3s',
  flags: {
    id: { value: 'ID', help: 'List only instances with this id.' },
    ...stateFlags,
    ...choiceFlags,
  },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const state = await loadExisting(invocation, (await openChosenState(invocation)).store);
    const addresses = args.length === 0 ? findInstances(state) : args.flatMap((text) => matching(state, text));
    const id = flags.text('id');
    for (const address of addresses) if (!id || hasId(state, address, id)) ui.line(printable(address.text));
  },
};
