import type { Draft, Operation } from '@clusterkit/graph/provider';
import { ADMIN_RENEWAL_MS, apiEndpoint } from '../credentials/access.ts';
import { authorityFileNames, changedFiles, expiryOf } from '../credentials/authorities.ts';
import { isComplete, tokenFor, type Credentials } from '../credentials/credentials.ts';
import { isFresh } from '../credentials/kubeconfig.ts';
import { passwordOf } from '../credentials/tokens.ts';
import type { Orders } from '../lifecycle/apply.ts';
import { parseRecord } from '../lifecycle/record.ts';
import { expectedNodes } from '../lifecycle/status.ts';
import { resolveChannel } from '../release/channel.ts';
import { checkCluster } from '../spec/checks.ts';
import { checkCredentials, checkEdit, checkNewAgents, checkUpgrade } from '../spec/edits.ts';
import type { ClusterSpec, SpecProblem } from '../spec/spec.ts';
import { decodeCluster, nodesAttribute, reportAll, specOf } from './cluster-arguments.ts';
import type { ClusterAttributes, ClusterInputs, ClusterSchema } from './cluster-arguments.ts';
import { clusterSchema } from './cluster-schema.ts';
import { warnOfExpiry } from './expiry.ts';
import type { K3sClient } from './settings.ts';

type ClusterDraft = Draft<ClusterSchema>;
type Name = keyof ClusterSchema;

const SETTINGS: readonly Name[] = [
  'config',
  'server_config',
  'agent_config',
  'flags',
  'cluster_cidrs',
  'service_cidrs',
  'cluster_domain',
  'datastore',
  'bin_directory',
];
const NODE_INPUTS: readonly Name[] = [
  ...SETTINGS,
  'server',
  'agent',
  'api_host',
  'env',
  'registries',
  'managed_fields',
];
const FROM_CREDENTIALS: readonly Name[] = [
  'token',
  'agent_token',
  'certificates',
  'certificates_expire_at',
  'cluster_ca_certificate',
  'client_certificate',
  'client_key',
  'kubeconfig',
];

const areKnown = (draft: ClusterDraft, names: readonly Name[]): boolean =>
  names.every((name) => draft.configured(name).whollyKnown);

const isRotating = ({ nodes }: ClusterAttributes): boolean =>
  [...nodes.values()].some(({ status }) => status === 'rotating');

export function ordersFor({ orders }: K3sClient, prior: ClusterAttributes | undefined): Orders {
  return orders && orders.id === prior?.id ? orders : {};
}

/** Undefined when only the hosts can tell, as for a cluster that is adopted. */
export async function versionFor(
  inputs: ClusterInputs,
  prior: ClusterAttributes | undefined,
  { client, env, signal }: Operation<K3sClient>,
): Promise<string | undefined> {
  if (inputs.version) return inputs.version;
  if (!prior && inputs.adopt) return undefined;
  const asked =
    (inputs.channel !== null && inputs.channel !== prior?.channel) ||
    (inputs.channel_revision !== null && inputs.channel_revision !== prior?.channel_revision);
  if (prior?.version && !asked) return prior.version;
  const choice = { channel: inputs.channel ?? undefined, channelUrl: inputs.channel_url ?? undefined };
  const key = JSON.stringify(choice);
  if (!client.channels.has(key)) client.channels.set(key, resolveChannel(choice, { env, signal }));
  return client.channels.get(key);
}

/** Leaves out what the checks would hold against a value only because it is unknown. */
function knownProblems(draft: ClusterDraft, spec: ClusterSpec): SpecProblem[] {
  const open = (name: Name): readonly string[] | undefined =>
    draft.configured(name).kind === 'unknown' ? [''] : undefined;
  const ranges = {
    clusterCidrs: open('cluster_cidrs') ?? spec.clusterCidrs,
    serviceCidrs: open('service_cidrs') ?? spec.serviceCidrs,
  };
  const needs: ReadonlyMap<string, readonly Name[]> = new Map([
    ['No server', ['server']],
    ['Invalid cni_plugins', ['cni_plugins']],
    ['Unknown k3s key', ['extra_config_keys']],
    ['Even number of servers', draft.configured('datastore').kind === 'unknown' ? ['datastore'] : []],
    ['Duplicate host', ['server', 'agent', 'ssh']],
  ]);
  return checkCluster({ ...spec, ...ranges }).filter(({ summary }) =>
    areKnown(draft, needs.get(summary.replace(/ ".*/, '')) ?? []),
  );
}

function editProblems(
  draft: ClusterDraft,
  spec: ClusterSpec,
  version: string | undefined,
  orders: Orders,
): SpecProblem[] {
  const { prior } = draft;
  if (!prior || draft.replacing) return [];
  const { credentials, uid } = parseRecord(prior.record);
  if (uid === undefined) return [];
  const running = new Map(
    [...prior.nodes].flatMap(([name, node]) => (node.version ? [[name, node.version] as const] : [])),
  );
  if (running.size === 0 && prior.version) running.set('The cluster', prior.version);
  const allowed = { newToken: orders.rotate?.what === 'token', newRoot: orders.rotate?.force };
  const rotating = isRotating(prior);
  const sharesToken =
    !credentials?.agentPassword &&
    draft.configured('agent_token').kind === 'null' &&
    !orders.rotate &&
    !orders.restore &&
    !rotating;
  return [
    ...(sharesToken ? checkNewAgents(spec, (name) => prior.nodes.has(name)) : []),
    ...(areKnown(draft, SETTINGS) ? checkEdit(specOf(prior), spec) : []),
    ...(version && !orders.restore
      ? checkUpgrade(running, version, [spec.version ? 'version' : 'channel'], !spec.datastore)
      : []),
    ...(credentials && !orders.restore && !rotating ? checkCredentials(credentials, spec, allowed) : []),
  ];
}

/** Whether the attributes that come from the credentials will stay as they are. */
function keepsCredentials(
  draft: ClusterDraft,
  spec: ClusterSpec,
  prior: ClusterAttributes,
  credentials: Credentials,
): boolean {
  const { files } = credentials;
  const holds = (given: string | undefined, stored: string, role: 'server' | 'agent'): boolean =>
    given === undefined
      ? stored === tokenFor(credentials, role)
      : passwordOf(given) === passwordOf(tokenFor(credentials, role));
  return (
    areKnown(draft, ['certificates', 'token', 'agent_token']) &&
    isComplete(credentials) &&
    changedFiles(files, spec.certificates ?? prior.certificates).size === 0 &&
    holds(spec.token, prior.token, 'server') &&
    holds(spec.agentToken, prior.agent_token, 'agent') &&
    prior.cluster_ca_certificate === files.get('server-ca.crt') &&
    prior.client_certificate !== null &&
    isFresh(prior.client_certificate, files, ADMIN_RENEWAL_MS) &&
    !isRotating(prior)
  );
}

function planFirstExpiry(draft: ClusterDraft, { certificates }: ClusterSpec, operation: Operation): void {
  if (!certificates?.size || !areKnown(draft, ['certificates'])) return;
  const expiry = expiryOf(certificates);
  warnOfExpiry(expiry, 'Give certificates that last longer.', operation);
  if (authorityFileNames.every((name) => certificates.has(name)))
    draft.fill({ certificates_expire_at: expiry.toISOString() });
}

export async function planCluster(draft: ClusterDraft, operation: Operation<K3sClient>): Promise<void> {
  const { prior } = draft;
  const inputs = decodeCluster((name) => draft.configured(name));
  const spec = specOf(inputs);
  const orders = ordersFor(operation.client, prior);
  const faults = knownProblems(draft, spec);
  if (faults.length > 0) return reportAll(faults, operation);

  const chosen = areKnown(draft, ['version', 'channel', 'channel_revision', 'channel_url', 'adopt']);
  const version = chosen ? await versionFor(inputs, prior, operation) : undefined;
  reportAll(editProblems(draft, spec, version, orders), operation);
  if (version) draft.fill({ version });
  else draft.forget(['version']);
  if (version && areKnown(draft, NODE_INPUTS))
    draft.fill({ nodes: nodesAttribute(expectedNodes(spec, version, operation)) });
  else draft.forget(['nodes']);
  const located =
    areKnown(draft, ['api_host', 'config', 'server_config', 'flags']) &&
    spec.servers.length > 0 &&
    (spec.apiHost || spec.servers.every(({ host }) => host));
  if (located) draft.fill({ api_endpoint: apiEndpoint(spec, operation, prior?.api_endpoint) });
  else draft.forget(['api_endpoint']);
  if (!prior) return planFirstExpiry(draft, spec, operation);

  const { credentials, uid } = parseRecord(prior.record);
  const remedy = spec.certificates ? 'Give new certificates under the same root.' : 'Run clusterkit k3s rotate ca.';
  if (credentials) warnOfExpiry(expiryOf(credentials.files), remedy, operation);
  const ordered = orders.restore !== undefined || orders.rotate !== undefined;
  if (ordered || !uid || !credentials || !keepsCredentials(draft, spec, prior, credentials))
    draft.forget(FROM_CREDENTIALS);
  if (orders.restore || !uid) draft.forget(['cluster_uid']);
  if (draft.changed('api_endpoint') || draft.changed('name')) draft.forget(['kubeconfig']);
  if (Object.keys(clusterSchema).some((name) => draft.changed(name as Name))) draft.forget(['record']);
}
