// Between the resource's attributes and the library's spec.
import { pathTo, shape, type Attributes, type Call, type Inputs } from '@clusterkit/graph/provider';
import { numberValue, stringValue, toNative, unknownAsNull, valueFromJson } from '@clusterkit/hcl/internal';
import type { Json, Path, Value } from '@clusterkit/hcl/internal';
import { parseRecord, type ClusterRecord } from '../lifecycle/record.ts';
import type { NodeStatus } from '../lifecycle/status.ts';
import type { ClusterSpec, SpecPath, SpecProblem } from '../spec/spec.ts';
import { clusterSchema } from './cluster-schema.ts';

export type ClusterSchema = typeof clusterSchema;
export type ClusterInputs = Inputs<ClusterSchema>;
export type ClusterAttributes = Attributes<ClusterSchema>;

const camelCase = (name: string): string => name.replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase());
const snakeCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** An element is null only while it is unknown. The checks pass an empty text. */
function converted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => converted(item ?? ''));
  if (value instanceof Map) return new Map(Array.from(value, ([key, item]) => [key, item ?? '']));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([name, item]) => [camelCase(name), converted(item)]));
}

/** Any value may be null, which stands for unknown. */
export function specOf(inputs: ClusterInputs): ClusterSpec {
  const { server, agent, config, server_config, agent_config, ...rest } = inputs;
  const native = (value: Value | null): unknown => (value ? toNative(unknownAsNull(value)) : undefined) ?? undefined;
  const nodes = (blocks: ClusterInputs['server'] | null): unknown[] =>
    (blocks ?? []).map(({ config: own, ...node }) => ({
      name: '',
      host: '',
      ...(converted(node) as object),
      config: own ? Object.fromEntries(own) : undefined,
    }));
  const spec = {
    ...(converted(rest) as object),
    servers: nodes(server),
    agents: nodes(agent),
    config: native(config),
    serverConfig: native(server_config),
    agentConfig: native(agent_config),
  };
  return spec as ClusterSpec;
}

export function argumentPath(path: SpecPath): Path {
  return path.flatMap((step): Path => {
    if (typeof step === 'string') return pathTo(snakeCase(step).replace(/^(server|agent)s$/, '$1'));
    return [{ kind: 'index', key: typeof step === 'number' ? numberValue(step) : stringValue(step.key) }];
  });
}

export function reportAll(problems: readonly SpecProblem[], call: Call): void {
  for (const { path, summary, detail } of problems) {
    call.report({ severity: 'error', summary, detail, path: path.length > 0 ? argumentPath(path) : undefined });
  }
}

export function nodesAttribute(nodes: ReadonlyMap<string, NodeStatus>): ClusterAttributes['nodes'] {
  return new Map(
    Array.from(nodes, ([name, { configDigest, ...rest }]) => [name, { ...rest, config_digest: configDigest }]),
  );
}

/** Decodes what `valueOf` gives for each attribute, with null for whatever is unknown. */
export function decodeCluster(valueOf: (name: keyof ClusterSchema) => Value): ClusterAttributes {
  const entries = Object.entries(clusterSchema).map(([name, field]) => {
    const value = valueOf(name as keyof ClusterSchema);
    return [name, value.kind === 'null' || value.kind === 'unknown' ? null : field.shape.decode(value)];
  });
  return Object.fromEntries(entries) as ClusterAttributes;
}

export interface StoredCluster {
  readonly spec: ClusterSpec;
  readonly record: ClusterRecord;
  readonly kubeconfig: string | undefined;
}

/** Reads a `k3s_cluster` as a state file holds it. */
export function readStoredCluster(attributes: Json): StoredCluster {
  const whole = shape.object(
    Object.fromEntries(Object.entries(clusterSchema).map(([name, field]) => [name, field.shape])),
  );
  const stored = whole.decode(valueFromJson(attributes, whole.type)) as ClusterAttributes;
  return { spec: specOf(stored), record: parseRecord(stored.record), kubeconfig: stored.kubeconfig ?? undefined };
}
