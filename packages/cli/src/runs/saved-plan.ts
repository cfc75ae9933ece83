import { existsSync, readFileSync } from 'node:fs';
import { envelopeOf, noCipher, readPlanFile, variableValue } from '@clusterkit/graph/internal';
import type { Cipher, InputValue, Plan, Variable } from '@clusterkit/graph/internal';
import { failure, identical } from '@clusterkit/hcl/internal';
import type { Value } from '@clusterkit/hcl/internal';
import type { Invocation } from '../command.ts';
import { SAVED_DEPLOYMENT } from '../front-ends/deployment-flags.ts';
import { askForMissing, givenInputs, loadProject, loadProjectSettings, type Project } from '../project.ts';
import { encryptionOf } from '../state/home.ts';

type Variables = ReadonlyMap<string, Variable>;

/** A plan holds a value as it was given, so both are converted. */
function agrees(variable: Variable, given: Value, planned: Value): boolean {
  try {
    return identical(variableValue(variable, { value: given }), variableValue(variable, { value: planned }));
  } catch {
    return false;
  }
}

/** A plan leaves out ephemeral variables, so they are read again. A flag may repeat any other, but not change it. */
async function inputsForApply(
  invocation: Invocation,
  variables: Variables,
  plan: Plan,
): Promise<Map<string, InputValue>> {
  const ephemeral = new Map([...variables].filter(([, variable]) => variable.ephemeral));
  const hasFlags = invocation.flags.all('var', 'var-file').length > 0;
  if (ephemeral.size === 0 && !hasFlags) return new Map();
  const given = await givenInputs(invocation, variables);
  const ambient = await givenInputs(invocation, variables, false);
  for (const [name, { value }] of given) {
    const [variable, planned, unflagged] = [variables.get(name), plan.variables.get(name), ambient.get(name)];
    if (!variable || !planned || (unflagged && identical(unflagged.value, value)) || agrees(variable, value, planned))
      continue;
    const detail = `The plan was made with another value for var.${name}. Leave the flag out, or make a new plan.`;
    throw failure('plan-variable-mismatch', 'A saved plan cannot take a new value', detail);
  }
  return askForMissing(invocation, ephemeral, given);
}

/** The folder tells how to decrypt, since the plan's own copy of it is inside. A plain plan needs no sound folder. */
async function planCipher(invocation: Invocation, path: string): Promise<Cipher> {
  const settings = await loadProjectSettings(invocation).catch((error: unknown) => {
    if (existsSync(path) && envelopeOf(readFileSync(path))) throw error;
  });
  return settings ? (await encryptionOf(invocation, settings)).plan : noCipher;
}

/** The configuration comes from the file too, whatever the folder holds by now. */
export async function loadSavedPlan(
  invocation: Invocation,
  path: string,
  purpose: 'apply' | 'show',
): Promise<{ plan: Plan; project: Project; place?: string }> {
  const { plan, files, place, emulated = false } = await readPlanFile(path, await planCipher(invocation, path));
  if (emulated !== (invocation.emulation !== undefined)) {
    const detail = `It was made ${emulated ? 'with' : 'without'} -emulate, and can be shown or applied only ${emulated ? 'with' : 'without'} it.`;
    throw failure('plan-emulation', `The saved plan is for ${emulated ? 'the emulator' : 'real objects'}`, detail);
  }
  const deployment = files.get(SAVED_DEPLOYMENT);
  if (deployment !== undefined)
    return {
      plan,
      place,
      project: (await import('../front-ends/deployment-manager.ts')).reopen(invocation, deployment),
    };
  const project = await loadProject(invocation, {
    files,
    workspace: plan.workspace,
    async inputs(variables) {
      const inputs =
        purpose === 'apply' ? await inputsForApply(invocation, variables, plan) : new Map<string, InputValue>();
      for (const [name, value] of plan.variables) inputs.set(name, { value });
      return inputs;
    },
  });
  return { plan, place, project };
}
