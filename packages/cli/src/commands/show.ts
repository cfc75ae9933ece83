import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { isAbsent, isPlanFile, planToJson, stateToJson } from '@clusterkit/graph/internal';
import type { State } from '@clusterkit/graph/internal';
import { stringifyJson } from '@clusterkit/hcl';
import type { Command, Invocation } from '../command.ts';
import { Flags, usageError } from '../flags.ts';
import { renderPlan } from '../render/plan.ts';
import { renderState } from '../render/state.ts';
import { printable } from '../render/text.ts';
import { loadSavedPlan } from '../saved-plan.ts';
import { emulateFlags, showSensitiveFlags, variableFlags } from '../shared-flags.ts';
import { loadState, openState, schemasOf } from '../state-access.ts';
import { decodeGivenState } from './state/editing.ts';

async function showState(invocation: Invocation, state: State): Promise<void> {
  const { flags, ui } = invocation;
  const schemas = await schemasOf(invocation, state);
  if (flags.on('json')) return ui.line(printable(stringifyJson(stateToJson(state, schemas))));
  if (isAbsent(state)) return ui.line('No state.');
  for (const text of renderState(state, schemas, { style: ui.style, reveal: flags.on('show-sensitive') }))
    ui.write(text);
}

async function showPlan(invocation: Invocation, path: string): Promise<void> {
  const { flags, ui } = invocation;
  const { plan, project } = await loadSavedPlan(invocation, path, 'show');
  if (flags.on('json')) return ui.line(printable(stringifyJson(planToJson(plan, project))));
  for (const text of renderPlan(plan, { style: ui.style, reveal: flags.on('show-sensitive') })) ui.write(text);
}

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit show -json next.tfplan',
  flags: {
    json: { help: 'Print JSON, sensitive values included.' },
    state: { help: 'Show the current state. This is the default.' },
    plan: { value: 'FILE', help: 'Show this saved plan.' },
    ...showSensitiveFlags,
    ...variableFlags,
    ...emulateFlags,
    config: { refused: 'The JSON of a saved plan holds the configuration: use plan -out, then show -json.' },
    module: { refused: 'Only a state or a saved plan can be shown.' },
  },
  async run(invocation) {
    const { args, context, flags } = invocation;
    const [file] = args;
    const planFile = flags.text('plan');
    if ([file, planFile, flags.on('state')].filter(Boolean).length > 1) {
      throw usageError('More than one thing to show', 'Give only one of -state, -plan=FILE and FILE.');
    }
    if (planFile) return showPlan(invocation, resolve(context.directory, planFile));
    if (!file) {
      // Here -state is a switch, and names no file.
      const { store } = await openState({ ...invocation, flags: new Flags(flags.all('var', 'var-file')) });
      return showState(invocation, await loadState(invocation, store));
    }
    const path = resolve(context.directory, file);
    const bytes = readFileSync(path);
    return isPlanFile(bytes)
      ? showPlan(invocation, path)
      : showState(invocation, await decodeGivenState(invocation, file, bytes));
  },
};
