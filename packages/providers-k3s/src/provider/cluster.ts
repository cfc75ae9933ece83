import { ArgumentError, defineResource, notYetKnown } from '@clusterkit/graph/internal/provider';
import type { Change, Operation, Results } from '@clusterkit/graph/internal/provider';
import { adminCredential, apiEndpoint } from '../credentials/access.ts';
import { expiryOf } from '../credentials/authorities.ts';
import { isComplete, tokenFor } from '../credentials/credentials.ts';
import { renderKubeconfig, requireFile } from '../credentials/kubeconfig.ts';
import { applyCluster } from '../lifecycle/apply.ts';
import { destroyCluster } from '../lifecycle/destroy.ts';
import { examineHosts } from '../lifecycle/examination.ts';
import { parseRecord, stringifyRecord, type ClusterRecord } from '../lifecycle/record.ts';
import type { ClusterOptions } from '../lifecycle/session.ts';
import { expectedNodes, inspectCluster } from '../lifecycle/status.ts';
import { checkCluster } from '../spec/checks.ts';
import { isSpecError, withDefaults, type ClusterSpec } from '../spec/spec.ts';
import { argumentPath, nodesAttribute, reportAll, specOf } from './cluster-arguments.ts';
import type { ClusterAttributes, ClusterInputs, ClusterSchema } from './cluster-arguments.ts';
import { ordersFor, planCluster, versionFor } from './cluster-plan.ts';
import { clusterSchema } from './cluster-schema.ts';
import type { K3sClient } from './settings.ts';

function optionsOf(operation: Operation<K3sClient>): ClusterOptions {
  const { directory, env, signal, client } = operation;
  const onWarning = (summary: string, detail: string): void =>
    operation.report({ severity: 'warning', summary, detail });
  return {
    directory,
    env,
    signal,
    knownHostsFile: client.knownHostsFile,
    onWarning,
    onPart: (part) => operation.part(part),
  };
}

/** All but `nodes`. */
async function attributesOf(
  spec: ClusterSpec,
  record: ClusterRecord,
  prior: ClusterAttributes | undefined,
  operation: Operation,
): Promise<Omit<Results<ClusterSchema>, 'nodes'>> {
  const { credentials } = record;
  const endpoint = apiEndpoint(spec, operation, prior?.api_endpoint);
  const common = {
    id: record.id,
    cluster_uid: record.uid ?? null,
    record: stringifyRecord(record),
    version: record.version,
    api_endpoint: endpoint,
  };
  if (!credentials || !isComplete(credentials)) {
    return {
      ...common,
      kubeconfig: null,
      cluster_ca_certificate: null,
      client_certificate: null,
      client_key: null,
      certificates_expire_at: null,
    };
  }
  const { files } = credentials;
  const earlier =
    prior?.client_certificate && prior.client_key
      ? { clientCertificate: prior.client_certificate, clientKey: prior.client_key }
      : undefined;
  const login = await adminCredential(files, earlier);
  return {
    ...common,
    token: tokenFor(credentials, 'server'),
    agent_token: tokenFor(credentials, 'agent'),
    certificates: files,
    certificates_expire_at: expiryOf(files).toISOString(),
    cluster_ca_certificate: requireFile(files, 'server-ca.crt'),
    client_certificate: login.clientCertificate,
    client_key: login.clientKey,
    kubeconfig: await renderKubeconfig({ files, endpoint, name: withDefaults(spec).name, ...login }),
  };
}

/** Creates or updates. Once a host has been changed, a failure still gives an object, from which the next run resumes. */
async function converge(
  inputs: ClusterInputs,
  prior: ClusterAttributes | undefined,
  change: Change<K3sClient>,
): Promise<Results<ClusterSchema>> {
  const spec = { ...specOf(inputs), version: await versionFor(inputs, prior, change) };
  let latest: ClusterRecord | undefined;
  try {
    const record = await applyCluster(spec, {
      ...optionsOf(change),
      ...ordersFor(change.client, prior),
      record: prior && parseRecord(prior.record),
      onProgress: (line) => change.progress(line),
      async onRecord(next) {
        latest = next;
        await change.journal(stringifyRecord(next));
      },
    });
    const nodes = nodesAttribute(expectedNodes(spec, record.version!, change));
    return { ...(await attributesOf(spec, record, prior, change)), nodes };
  } catch (error) {
    if (!latest) throw error;
    if (isSpecError(error)) reportAll(error.problems, change);
    else if (change.signal.aborted)
      change.report({ severity: 'error', summary: 'Operation interrupted', detail: 'Apply again to resume.' });
    else
      change.report({
        severity: 'error',
        summary: 'The cluster is not yet as configured',
        detail: (error as Error).message,
      });
    const nodes = new Map(Array.from(prior?.nodes ?? [], ([name, node]) => [name, { ...node, status: 'unknown' }]));
    return { ...(await attributesOf(spec, latest, prior, change)), nodes };
  }
}

/** Gives each problem its file and line. */
async function blaming<T>(operation: Operation, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!isSpecError(error)) throw error;
    reportAll(error.problems.slice(0, -1), operation);
    const { path, summary, detail } = error.problems.at(-1)!;
    throw new ArgumentError(argumentPath(path), summary, detail);
  }
}

export const cluster = defineResource<ClusterSchema, K3sClient>({
  schema: clusterSchema,
  resumable: true,
  precious: true,
  validate: (inputs, call) => reportAll(checkCluster(specOf(inputs)), call),
  plan: (draft, operation) => blaming(operation, planCluster(draft, operation)),
  create: (inputs, change) => blaming(change, converge(inputs, undefined, change)),
  update: (inputs, prior, change) => blaming(change, converge(inputs, prior, change)),
  async read(current, operation) {
    const { nodes, record } = await inspectCluster(specOf(current), {
      ...optionsOf(operation),
      record: parseRecord(current.record),
    });
    return { nodes: nodesAttribute(nodes), record: stringifyRecord(record) };
  },
  examine(inputs, prior, operation) {
    const reachable = inputs.server && inputs.agent && inputs.ssh !== undefined;
    if (!reachable) return [notYetKnown(`The hosts of ${operation.address ?? 'k3s_cluster'}`)];
    const record = prior && parseRecord(prior.record);
    return examineHosts(specOf(inputs as ClusterInputs), { ...optionsOf(operation), record });
  },
  async recover(planned, note, operation) {
    if (!note) return null;
    return { ...(await attributesOf(specOf(planned), parseRecord(note), undefined, operation)), nodes: new Map() };
  },
  delete: (current, operation) =>
    destroyCluster(specOf(current), { ...optionsOf(operation), record: parseRecord(current.record) }),
  import() {
    throw new Error('A k3s_cluster is not imported. Describe its nodes, set adopt = true, and apply.');
  },
});
