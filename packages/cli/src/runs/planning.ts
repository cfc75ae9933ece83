// The flags that plan, apply, destroy and refresh have in common, and their meaning for the engine.
import { resolve } from 'node:path';
import { parseInstanceAddress, parseSelector } from '@clusterkit/graph';
import type { PlanMode, PlanOptions, Selector } from '@clusterkit/graph';
import { decodeText } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import type { Invocation } from '../command.ts';
import { usageError, type FlagTable } from '../flags.ts';
import { emulatorFlags, inputFlags, variableFlags } from '../shared-flags.ts';

export const parallelismFlags: FlagTable = {
  parallelism: { value: 'N', help: 'Run this many operations at once. 10 by default.' },
};

export const runFlags: FlagTable = {
  ...variableFlags,
  ...inputFlags,
  ...parallelismFlags,
  ...emulatorFlags,
  json: { help: 'Print one JSON event a line.' },
  concise: { help: 'Print no progress lines.' },
  deprecation: { refused: 'Deprecation warnings are always shown. Use -compact-warnings to shorten them.' },
};

export const scopeFlags: FlagTable = {
  target: { value: 'ADDRESS', help: 'Take only this resource or module, and what it needs. May be repeated.' },
  'target-file': { value: 'FILE', help: 'The same for each line of a file.' },
  exclude: { value: 'ADDRESS', help: 'Leave out this resource or module, and what needs it. May be repeated.' },
  'exclude-file': { value: 'FILE', help: 'The same for each line of a file.' },
};

export const refreshFlags: FlagTable = {
  refresh: { help: 'With =false, trust the state and read no object.' },
};

export const modeFlags: FlagTable = {
  destroy: { help: 'Plan to delete every object.' },
  'refresh-only': { help: 'Plan only to bring the state up to date.' },
  replace: { value: 'ADDRESS', help: 'Replace this instance even if it has not changed. May be repeated.' },
};

export type PlanChoices = Pick<PlanOptions, 'mode' | 'refresh' | 'targets' | 'excludes' | 'replace'>;

function selectors({ context, flags }: Invocation, flag: string): Selector[] {
  const linesOf = (file: string): string[] =>
    decodeText(file, readBounded(resolve(context.directory, file)))
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line !== '' && !line.startsWith('#'));
  const given = flags.all(flag, `${flag}-file`);
  const texts = given.flatMap(({ name, value }) => (name === flag ? [value] : linesOf(value)));
  if (flag === 'target' && given.length > 0 && texts.length === 0) {
    throw usageError('No address in -target-file', 'Without a target the run would cover everything. Add an address.');
  }
  return texts.map((text) => parseSelector(text));
}

export function planChoices(invocation: Invocation, fixedMode?: PlanMode): PlanChoices {
  const { flags } = invocation;
  if (flags.on('destroy') && flags.on('refresh-only')) {
    throw usageError('Cannot combine -destroy and -refresh-only', 'Leave one out.');
  }
  const mode = fixedMode ?? (flags.on('destroy') ? 'destroy' : flags.on('refresh-only') ? 'refresh-only' : 'normal');
  const refresh = flags.on('refresh', true);
  const targets = selectors(invocation, 'target');
  const excludes = selectors(invocation, 'exclude');
  const replace = flags.all('replace').map(({ value }) => parseInstanceAddress(value));
  const unmanaged = replace.find((address) => address.mode !== 'managed');
  if (unmanaged) throw usageError('Invalid value for -replace', `${unmanaged.text} is not a managed resource.`);
  return { mode, refresh, targets, excludes, replace };
}
