import {
  apiPath,
  isKubernetesError,
  type KubernetesClient,
  type ObjectMetadata,
} from '@clusterkit/providers-core/kubernetes';
import type { FieldKind, NodeSpec } from '../spec/spec.ts';

interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

export interface KubernetesNode {
  readonly metadata: ObjectMetadata;
  readonly spec?: { readonly unschedulable?: boolean; readonly taints?: readonly Taint[] };
  readonly status?: {
    readonly conditions?: readonly { readonly type: string; readonly status: string; readonly message?: string }[];
    readonly nodeInfo?: { readonly kubeletVersion?: string };
  };
}

export type NodeFields = Readonly<Record<`${FieldKind}s`, ReadonlyMap<string, string>>>;

/** Lists the keys that clusterkit set, so that it removes those and no others. */
const OWNED = 'clusterkit/managed-fields';
/** Tells our cordon from an operator's, which must stay. */
const CORDONED = 'clusterkit/cordoned';
const CONFLICT_TRIES = 10;

export function nodePath(name: string): string {
  return apiPath`/api/v1/nodes/${name}`;
}

export function isReady(node: KubernetesNode | undefined): boolean {
  return node?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

/** Whether only the lack of a pod network keeps a live kubelet from being Ready. */
export function awaitsNetwork(node: KubernetesNode | undefined): boolean {
  const ready = node?.status?.conditions?.find(({ type }) => type === 'Ready');
  return ready?.status === 'False' && /NetworkPluginNotReady/.test(ready.message ?? '');
}

export function versionOf(node: KubernetesNode | undefined): string | undefined {
  return node?.status?.nodeInfo?.kubeletVersion || undefined;
}

export function isLeftCordoned(node: KubernetesNode): boolean {
  return node.metadata.annotations?.[CORDONED] !== undefined;
}

function ownedKeys(node: KubernetesNode | undefined, kind: FieldKind): string[] {
  const entries = node?.metadata.annotations?.[OWNED]?.split(' ') ?? [];
  return entries.filter((entry) => entry.startsWith(`${kind}:`)).map((entry) => entry.slice(kind.length + 1));
}

function liveFields(node: KubernetesNode | undefined, kind: FieldKind): Map<string, string> {
  if (kind !== 'taint') return new Map(Object.entries(node?.metadata[`${kind}s`] ?? {}));
  return new Map(node?.spec?.taints?.map(({ key, value = '', effect }) => [key, `${value}:${effect}`]));
}

function eachKind(
  managed: readonly FieldKind[],
  fields: (kind: FieldKind) => ReadonlyMap<string, string> | undefined,
): NodeFields {
  const of = (kind: FieldKind): ReadonlyMap<string, string> => (managed.includes(kind) && fields(kind)) || new Map();
  return { labels: of('label'), annotations: of('annotation'), taints: of('taint') };
}

export function wantedFields(spec: NodeSpec, managed: readonly FieldKind[]): NodeFields {
  return eachKind(managed, (kind) => spec[`${kind}s`]);
}

/** The live values of the keys that are ours, or that the spec wants. */
export function observedFields(
  node: KubernetesNode | undefined,
  spec: NodeSpec,
  managed: readonly FieldKind[],
): NodeFields {
  return eachKind(managed, (kind) => {
    const owned = new Set(ownedKeys(node, kind));
    return new Map([...liveFields(node, kind)].filter(([key]) => owned.has(key) || spec[`${kind}s`]?.has(key)));
  });
}

/** A merge patch, or undefined when all is in order. A kind that is not managed is set once, on a new Node. */
export function fieldsPatch(node: KubernetesNode, spec: NodeSpec, managed: readonly FieldKind[]): object | undefined {
  const ownership = node.metadata.annotations?.[OWNED];
  const changes = (kind: FieldKind): Map<string, string | null> => {
    if (!managed.includes(kind) && ownership !== undefined) return new Map();
    const live = liveFields(node, kind);
    const dropped = ownedKeys(node, kind).map((key) => [key, null] as const);
    const wanted = new Map<string, string | null>([...dropped, ...(spec[`${kind}s`] ?? [])]);
    return new Map([...wanted].filter(([key, value]) => (live.get(key) ?? null) !== value));
  };
  const [labels, annotations, taints] = [changes('label'), changes('annotation'), changes('taint')];
  const owned = managed.flatMap((kind) => Array.from(spec[`${kind}s`]?.keys() ?? [], (key) => `${kind}:${key}`));
  if (owned.sort().join(' ') !== ownership) annotations.set(OWNED, owned.join(' '));
  if (labels.size + annotations.size + taints.size === 0) return undefined;
  const kept = node.spec?.taints?.filter(({ key }) => !taints.has(key)) ?? [];
  const added = [...taints].flatMap(([key, text]): Taint[] => {
    const [value, effect] = text?.split(':') ?? [];
    return effect ? [{ key, value: value || undefined, effect }] : [];
  });
  return {
    metadata: {
      // The taints are replaced as one list, so that patch must fail if the Node has changed since it was read.
      resourceVersion: taints.size > 0 ? node.metadata.resourceVersion : undefined,
      labels: Object.fromEntries(labels),
      annotations: Object.fromEntries(annotations),
    },
    spec: taints.size > 0 ? { taints: [...kept, ...added] } : undefined,
  };
}

export async function reconcileFields(
  client: KubernetesClient,
  known: KubernetesNode,
  spec: NodeSpec,
  managed: readonly FieldKind[],
): Promise<void> {
  for (let node = known, tries = 1; ; tries++) {
    const patch = fieldsPatch(node, spec, managed);
    try {
      if (patch) await client.patch(nodePath(spec.name), patch);
      return;
    } catch (error) {
      if (!isKubernetesError(error, 409) || tries === CONFLICT_TRIES) throw error;
      node = await client.request<KubernetesNode>('GET', nodePath(spec.name));
    }
  }
}

export async function cordon(client: KubernetesClient, name: string): Promise<void> {
  const node = await client.request<KubernetesNode>('GET', nodePath(name));
  if (node.spec?.unschedulable) return;
  await client.patch(nodePath(name), {
    metadata: { annotations: { [CORDONED]: 'true' } },
    spec: { unschedulable: true },
  });
}

export async function uncordon(client: KubernetesClient, node: KubernetesNode): Promise<void> {
  if (!isLeftCordoned(node)) return;
  const patch = { metadata: { annotations: { [CORDONED]: null } }, spec: { unschedulable: null } };
  await client.patch(nodePath(node.metadata.name), patch);
}

/** Without this, a rebuilt host could not join under its old name. */
export async function deleteNodePassword(client: KubernetesClient, name: string): Promise<void> {
  await client.delete(apiPath`/api/v1/namespaces/kube-system/secrets/${`${name}.node-password.k3s`}`);
}
