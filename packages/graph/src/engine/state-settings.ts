import { Diagnostics, type Range } from '@clusterkit/hcl';
import type { StateSetting } from '../module.ts';
import type { RunOptions } from './options.ts';

const ADVICE: Readonly<Record<StateSetting, string>> = {
  backend:
    'A run uses the store that its program gives it, and in another state it would plan to create everything again. ' +
    'Give it a store that holds this state',
  encryption:
    'A store writes plain text unless it has a cipher. Give the ciphers of loadCiphers to the store and to writePlanFile',
};

/** The engine cannot see where a store keeps its state, or how, so the program has to vouch for that. */
export function refuseUnhandledSettings({ configuration: { stateSettings }, env, handled = [] }: RunOptions): void {
  const diagnostics = new Diagnostics();
  const check = (setting: StateSetting, subject: string, range?: Range): void => {
    if (handled.includes(setting)) return;
    const detail = `${ADVICE[setting]}, and add '${setting}' to the "handled" option.`;
    diagnostics.error(`unhandled-${setting}`, `This program does not handle ${subject}`, detail, range);
  };
  for (const [setting, range] of stateSettings ?? []) check(setting, `the "${setting}" block`, range);
  if (env?.TF_ENCRYPTION?.trim() && !stateSettings?.has('encryption')) check('encryption', 'TF_ENCRYPTION');
  diagnostics.throwIfFailed();
}
