import {
  ArgumentError,
  computed,
  defineResource,
  objectOf,
  optional,
  required,
  shape,
  type Attributes,
  type Inputs,
  type Operation,
} from '@clusterkit/graph/internal/provider';
import { timeoutField } from '@clusterkit/providers-core/internal';
import { patchesField } from './configuration.ts';
import { nodeFields, openNode, planEndpoint } from './node-arguments.ts';
import { withPatches } from './patches.ts';
import { isMapping, parseDocuments, sameTree, writeDocuments, type Tree } from './tree.ts';

const MODES = { reboot: 0, auto: 1, no_reboot: 2, staged: 3 };
const CAUTIOUS = 'staged_if_needing_reboot';

const flag = optional(shape.bool);
const applyFields = {
  ...nodeFields,
  id: computed(shape.string),
  apply_mode: optional(shape.oneOf(['auto', 'reboot', 'no_reboot', 'staged', CAUTIOUS]), { default: 'auto' }),
  resolved_apply_mode: computed(shape.string),
  machine_configuration_input: required(shape.string, { sensitive: true }),
  config_patches: patchesField,
  machine_configuration: computed(shape.string, { sensitive: true }),
  on_destroy: optional(objectOf({ reset: flag, graceful: flag, reboot: flag })),
  timeouts: optional(objectOf({ create: timeoutField, update: timeoutField, delete: timeoutField })),
};
type ApplyInputs = Inputs<typeof applyFields>;
type Applied = Attributes<typeof applyFields>;

function inputDocuments(text: string): Tree[] {
  try {
    const documents = parseDocuments(text);
    if (documents.length === 0 || !documents.every(isMapping)) throw new Error('It must be one or more YAML mappings.');
    return documents;
  } catch (error) {
    throw new ArgumentError('machine_configuration_input', 'Invalid machine configuration', (error as Error).message);
  }
}

/** Keeps the earlier text if only its layout would change, so that no node is disturbed for that. */
function finalText(inputs: ApplyInputs, prior: Applied | undefined, directory: string): string {
  const original = inputDocuments(inputs.machine_configuration_input);
  const documents = withPatches(original, inputs.config_patches, directory);
  if (prior && sameTree(parseDocuments(prior.machine_configuration), documents)) return prior.machine_configuration;
  return inputs.config_patches?.length ? writeDocuments(documents) : inputs.machine_configuration_input;
}

function isSettled(inputs: ApplyInputs, text: string, prior: Applied | undefined): boolean {
  return text === prior?.machine_configuration && inputs.node === prior.node && inputs.apply_mode === prior.apply_mode;
}

async function send(
  inputs: ApplyInputs,
  prior: Applied | undefined,
  operation: Operation,
): Promise<Pick<Applied, 'machine_configuration' | 'resolved_apply_mode'>> {
  const text = finalText(inputs, prior, operation.directory);
  if (prior && isSettled(inputs, text, prior)) return prior;
  const node = await openNode(inputs, inputs.timeouts?.[prior ? 'update' : 'create'], operation.signal);
  const mayBeNew = inputs.node !== prior?.node;
  let mode = inputs.apply_mode as keyof typeof MODES | typeof CAUTIOUS;
  if (mode === CAUTIOUS) {
    const trial = mayBeNew ? undefined : await node.applyConfiguration(text, MODES.auto, { dryRun: true, mayBeNew });
    mode = trial && (trial.mode ?? MODES.reboot) === MODES.reboot ? 'staged' : 'auto';
  }
  const { warnings = [] } = await node.applyConfiguration(text, MODES[mode], { mayBeNew });
  const staged = mode === 'staged' ? [`It takes effect after: talosctl reboot --nodes ${inputs.node}`] : [];
  for (const detail of [...warnings, ...staged]) {
    operation.report({ severity: 'warning', summary: `About the configuration of ${inputs.node}`, detail });
  }
  return { machine_configuration: text, resolved_apply_mode: mode };
}

export const configurationApply = defineResource({
  version: 1,
  // It changes a machine and makes nothing, so a create that is cut short is simply done again.
  residence: 'state',
  schema: applyFields,
  plan(draft, { directory }) {
    planEndpoint(draft);
    const { inputs, prior } = draft;
    if (!inputs) return draft.forget(['machine_configuration', 'resolved_apply_mode']);
    const text = finalText(inputs, prior, directory);
    if (isSettled(inputs, text, prior)) return;
    draft.fill({ machine_configuration: text, resolved_apply_mode: inputs.apply_mode });
    if (inputs.apply_mode === CAUTIOUS) draft.forget(['resolved_apply_mode']);
  },
  create: async (inputs, change) => ({ id: 'machine_configuration_apply', ...(await send(inputs, undefined, change)) }),
  update: send,
  async delete(current, { signal }) {
    if (!current.on_destroy?.reset) return;
    const node = await openNode(current, current.timeouts?.delete, signal);
    await node.reset(current.on_destroy.graceful ?? true, current.on_destroy.reboot ?? false);
  },
});

export const bootstrap = defineResource({
  version: 1,
  // A second call finds etcd started, which counts as done.
  residence: 'state',
  schema: { ...nodeFields, id: computed(shape.string), timeouts: optional(objectOf({ create: timeoutField })) },
  plan: planEndpoint,
  async create(inputs, { signal }) {
    await (await openNode(inputs, inputs.timeouts?.create, signal)).bootstrap();
    return { id: 'machine_bootstrap' };
  },
  import: () => ({ id: 'machine_bootstrap' }),
});
