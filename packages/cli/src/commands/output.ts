import { didYouMean, failure, formatNumber, htmlSafeJson, stringifyJson, valueToJson } from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import type { Command } from '../command.ts';
import { usageError } from '../flags.ts';
import { chosenDeployment, deploymentNameFlags } from '../front-ends/deployment-flags.ts';
import { frontEndOf } from '../front-ends/table.ts';
import { shownOutputs } from '../render/copies.ts';
import { renderLiteral, renderOutputs } from '../render/literal.ts';
import { outputsJson } from '../render/output-json.ts';
import { printable, quoted } from '../render/text.ts';
import { showSensitiveFlags, stateFlags, variableFlags } from '../shared-flags.ts';
import { loadState, openState } from '../state/access.ts';

function rawText(name: string, value: Value): string {
  if (value.kind === 'string' || value.kind === 'bool') return String(value.value);
  if (value.kind === 'number') return formatNumber(value.value);
  const detail = `-raw prints a string, a number or a bool, and ${quoted(name)} is of kind ${value.kind}. Use -json.`;
  throw failure('unsupported-raw-output', 'Unsupported value for raw output', detail);
}

export const command: Command = {
  arguments: '[FILE] [NAME]',
  example: 'clusterkit output -raw kubeconfig > kubeconfig.yaml',
  flags: {
    json: { help: 'Print JSON, sensitive values included.' },
    raw: { help: 'Print one string, number or bool as it is, even if it is sensitive.' },
    ...showSensitiveFlags,
    ...stateFlags,
    ...variableFlags,
    ...deploymentNameFlags,
  },
  async run(invocation) {
    const { args, context, flags, ui } = invocation;
    const hasFile = frontEndOf(args[0])?.flags['deployment'] !== undefined;
    const [name, stray] = args.slice(hasFile ? 1 : 0);
    if (stray !== undefined) throw usageError(`Unexpected argument ${quoted(stray)}`, 'Name one output, or none.');
    const settings = chosenDeployment(invocation, hasFile);
    if (flags.on('raw') && flags.on('json')) throw usageError('Cannot combine -raw and -json', 'Leave one out.');
    if (flags.on('raw') && name === undefined) throw usageError('Missing argument NAME', '-raw prints one output.');
    const state = await loadState(invocation, (await openState(invocation, settings)).store);
    const { outputs } = state;
    if (name === undefined) {
      if (flags.on('json')) return ui.line(printable(htmlSafeJson(stringifyJson(outputsJson(outputs, true), '  '))));
      if (outputs.size > 0) return ui.write(renderOutputs(shownOutputs(state), flags.on('show-sensitive')));
      const detail = 'The state has no outputs. Add an output block to the root module, and apply.';
      return ui.report({ severity: 'warning', code: 'no-outputs', summary: 'No outputs found', detail });
    }
    const value = outputs.get(name)?.value;
    if (value === undefined) {
      const hint =
        didYouMean(name, outputs.keys()).trim() || 'An output is stored by apply, and only if it is not null.';
      throw failure('unknown-output', `Output ${quoted(name)} not found`, hint);
    }
    if (flags.on('json')) return ui.line(printable(htmlSafeJson(stringifyJson(valueToJson(value, value.type)))));
    if (!flags.on('raw')) return ui.line(renderLiteral(value));
    const text = rawText(name, value);
    ui.write(context.stdout.isTerminal ? printable(text) : text);
  },
};
