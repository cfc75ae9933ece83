import {
  ArgumentError,
  computed,
  defineDataSource,
  optional,
  readStoredOutputs,
  required,
  shape,
} from '@clusterkit/graph/provider';
import { isMapping, objectValue, type Value } from '@clusterkit/hcl';

const mapping = shape.checked(shape.any, (value) => (isMapping(value) ? undefined : 'must be an object'));

const backend = shape.checked(shape.string, (name) =>
  name === 'local' || name === '_local'
    ? undefined
    : `names the "${name}" backend, but only "local" is supported. Pull that state into a file, and read the file`,
);

function entriesOf(value: Value | null): ReadonlyMap<string, Value> {
  return value && isMapping(value) ? value.entries : new Map();
}

function setting(config: Value | null, name: string): string | undefined {
  const value = entriesOf(config).get(name);
  if (value === undefined || value.kind === 'null') return undefined;
  if (value.kind === 'string' && value.value !== '') return value.value;
  throw new ArgumentError('config', 'Invalid backend configuration', `The setting ${name} must be a path.`);
}

export const remoteState = defineDataSource({
  schema: {
    backend: required(backend),
    config: optional(mapping),
    defaults: optional(mapping),
    workspace: optional(shape.string),
    outputs: computed(shape.any),
  },
  validate({ config }): void {
    const unknown = Array.from(entriesOf(config).keys()).find((name) => name !== 'path' && name !== 'workspace_dir');
    if (unknown === undefined) return;
    const detail = `The local backend takes path and workspace_dir, and has no setting "${unknown}".`;
    throw new ArgumentError('config', 'Invalid backend configuration', detail);
  },
  async read({ config, defaults, workspace }, { directory }) {
    const outputs = await readStoredOutputs({
      directory,
      workspace: workspace ?? 'default',
      defaultStatePath: setting(config, 'path'),
      workspaceDirectory: setting(config, 'workspace_dir'),
    });
    if (outputs) return { outputs: objectValue(new Map([...entriesOf(defaults), ...outputs])) };
    const detail = 'No state is stored there for this workspace. Check the path, or apply that configuration first.';
    throw new ArgumentError(workspace === null ? 'config' : 'workspace', 'Unable to find remote state', detail);
  },
});
