import { resolve } from 'node:path';
import { isAbsent, isPlanFile, stateToJson, MAX_STATE_MIB } from '@clusterkit/graph/internal';
import type { State } from '@clusterkit/graph/internal';
import { stringifyJson } from '@clusterkit/hcl';
import { readBounded } from '@clusterkit/hcl/internal/node';
import type { Command, Invocation } from '../command.ts';
import { Flags, usageError } from '../flags.ts';
import { chosenDeployment, deploymentNameFlags } from '../front-ends/deployment-flags.ts';
import { frontEndFlags, frontEndOf, refuseForeignFlags } from '../front-ends/table.ts';
import { renderState } from '../render/state.ts';
import { printable } from '../render/text.ts';
import { emulateFlags, showSensitiveFlags, variableFlags } from '../shared-flags.ts';
import { loadState, openState, schemasOf } from '../state/access.ts';
import { decodeGivenState } from './state/editing.ts';

async function showState(invocation: Invocation, state: State): Promise<void> {
  const { flags, ui } = invocation;
  const schemas = await schemasOf(invocation, state);
  if (flags.on('json')) return ui.line(printable(stringifyJson(stateToJson(state, schemas))));
  if (isAbsent(state)) return ui.line('No state.');
  for (const text of renderState(state, schemas, { style: ui.style, reveal: flags.on('show-sensitive') }))
    ui.write(text);
}

function checkFormat({ flags }: Invocation): void {
  const [first, second] = ['html', 'markdown', 'json'].filter((name) => flags.on(name));
  if (second) throw usageError(`Cannot combine -${first} and -${second}`, 'Leave one out.');
  if (first && first !== 'json' && flags.on('show-sensitive'))
    throw usageError(`Cannot combine -${first} and -show-sensitive`, 'It is made to be shared, so it masks secrets.');
}

function refuseForState(invocation: Invocation): void {
  refuseForeignFlags(invocation, undefined);
  const format = ['html', 'markdown'].find((name) => invocation.flags.on(name));
  const remedy = `Run "clusterkit plan -out=next.tfplan", then "clusterkit show -${format} next.tfplan".`;
  if (format) throw usageError(`The flag -${format} shows a plan, not a state`, remedy);
}

export const command: Command = {
  arguments: '[FILE]',
  example: 'clusterkit show -html next.tfplan >plan.html',
  flags: {
    json: { help: 'Print JSON, sensitive values included.' },
    html: { help: 'Print a plan as one web page, with its graph and diffs.' },
    markdown: { help: 'Print a plan as a comment for a pull request.' },
    state: { help: 'Show the current state. This is the default.' },
    plan: { value: 'FILE', help: 'Show this saved plan.' },
    ...showSensitiveFlags,
    ...variableFlags,
    ...emulateFlags,
    ...frontEndFlags,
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
    checkFormat(invocation);
    const plans = (): Promise<typeof import('./show-plan.ts')> => import('./show-plan.ts');
    if (planFile) return (await plans()).showSavedPlan(invocation, resolve(context.directory, planFile));
    if (!file) {
      const others = flags.all(
        ...Object.keys(command.flags).filter((name) => !Object.hasOwn(deploymentNameFlags, name)),
      );
      refuseForState({ ...invocation, flags: new Flags(others) });
      // Here -state is a switch, and names no file.
      const { store } = await openState(
        { ...invocation, flags: new Flags(flags.all('var', 'var-file')) },
        chosenDeployment(invocation),
      );
      return showState(invocation, await loadState(invocation, store));
    }
    const path = resolve(context.directory, file);
    const bytes = readBounded(path, MAX_STATE_MIB);
    if (isPlanFile(bytes)) return (await plans()).showSavedPlan(invocation, path);
    if (frontEndOf(file)) return (await plans()).showFreshPlan(invocation);
    refuseForState(invocation);
    return showState(invocation, await decodeGivenState(invocation, file, bytes));
  },
};
