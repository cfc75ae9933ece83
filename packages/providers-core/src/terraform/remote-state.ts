import {
  ArgumentError,
  computed,
  defineDataSource,
  optional,
  readStoredOutputs,
  required,
  shape,
  type Defined,
  type ProviderContext,
} from '@clusterkit/graph/internal/provider';
import { isDiagnosticsError, isMapping, nullValue, objectValue } from '@clusterkit/hcl';

const mapping = shape.checked(shape.any, (value) => (isMapping(value) ? undefined : 'must be an object'));

function blameConfig(error: unknown): never {
  const [problem] = isDiagnosticsError(error) ? error.diagnostics : [];
  throw problem ? new ArgumentError('config', problem.summary, problem.detail) : error;
}

export function remoteState(context: ProviderContext): Defined<'data', unknown> {
  const known = ['local', ...(context.otherStates?.backends.keys() ?? [])];
  const backendName = shape.checked(shape.string, (name) =>
    name === '_local' || known.includes(name)
      ? undefined
      : `names the "${name}" backend, but only ${known.join(', ')} can be read. Pull that state into a file, and read the file`,
  );
  return defineDataSource({
    schema: {
      backend: required(backendName),
      config: optional(mapping),
      defaults: optional(mapping),
      workspace: optional(shape.string),
      outputs: computed(shape.any),
    },
    async read({ backend, config, defaults, workspace }, { address = '' }) {
      const location = {
        backend: backend === '_local' ? 'local' : backend,
        config: config ?? nullValue(),
        workspace: workspace ?? 'default',
        reader: address,
      };
      const outputs = await readStoredOutputs(location, context).catch(blameConfig);
      const fallbacks = defaults && isMapping(defaults) ? defaults.entries : [];
      if (outputs) return { outputs: objectValue(new Map([...fallbacks, ...outputs])) };
      const detail = 'No state is stored there for this workspace. Check the place, or apply that configuration first.';
      throw new ArgumentError(workspace === null ? 'config' : 'workspace', 'Unable to find remote state', detail);
    },
  });
}
