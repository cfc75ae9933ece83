// Edits that a running cluster would not survive.
import { rotationFault } from '../credentials/authorities.ts';
import type { Credentials } from '../credentials/credentials.ts';
import { passwordOf } from '../credentials/tokens.ts';
import { compareVersions, parseVersion } from '../release/version.ts';
import { lastingDifferences, lastingValues, nodeSettings, serverSettings } from './settings.ts';
import { machineKey, nodesOf, withDefaults, type ClusterSpec, type SpecPath, type SpecProblem } from './spec.ts';

const REPLACE = 'Put it back, or pass -replace to destroy the cluster with all its data and build a new one.';

const ARGUMENTS: ReadonlyMap<string, string> = new Map([
  ['cluster-cidr', 'clusterCidrs'],
  ['service-cidr', 'serviceCidrs'],
  ['cluster-domain', 'clusterDomain'],
  ['datastore-endpoint', 'datastore'],
]);

function pathOfKey(spec: ClusterSpec, key: string): SpecPath {
  const argument = ARGUMENTS.get(key);
  if (argument) return [argument];
  const holder = (['serverConfig', 'config'] as const).find((name) => Object.hasOwn(spec[name] ?? {}, key));
  return holder ? [holder, { key }] : ['flags'];
}

export function checkEdit(beforeSpec: ClusterSpec, afterSpec: ClusterSpec): SpecProblem[] {
  const [before, after] = [withDefaults(beforeSpec), withDefaults(afterSpec)];
  const lasting = (path: SpecPath, what: string): SpecProblem => ({
    path,
    summary: `A running cluster cannot change ${what}`,
    detail: REPLACE,
  });
  const problems = lastingDifferences(lastingValues(serverSettings(before)), serverSettings(after)).map((key) =>
    lasting(pathOfKey(after, key), key),
  );
  if (before.binDirectory !== after.binDirectory) problems.push(lasting(['binDirectory'], 'bin_directory'));
  const earlier = new Map(nodesOf(before).map((node) => [node.name, node]));
  for (const node of nodesOf(after)) {
    const old = earlier.get(node.name);
    if (old?.host !== node.host) continue;
    if (nodeSettings(before, old).get('data-dir') !== nodeSettings(after, node).get('data-dir')) {
      problems.push(lasting(node.path, `the data-dir of ${node.name}`));
    }
  }
  const hosts = new Map(nodesOf(after).map((node) => [machineKey(after, node), node]));
  const taken = before.servers.flatMap((server) => {
    const heir = hosts.get(machineKey(before, server));
    return heir && (heir.name !== server.name || heir.role !== 'server') ? [heir] : [];
  });
  if (taken.length === before.servers.length && taken[0]) {
    problems.push(lasting([...taken[0].path, 'name'], 'the name or role of all its servers at once'));
  }
  return problems;
}

/** The first release with etcd 3.5.26. From an earlier one, etcd 3.6 in v1.34 may bring removed members back. */
const BEFORE_ETCD_3_6 = 'v1.33.7+k3s3';

/** `running` has each node's version, by name. */
export function checkUpgrade(
  running: ReadonlyMap<string, string>,
  target: string,
  path: SpecPath,
  usesEtcd: boolean = true,
): SpecProblem[] {
  const wanted = parseVersion(target);
  for (const [name, text] of running) {
    const version = parseVersion(text);
    if (!wanted || !version) continue;
    if (compareVersions(wanted, version) < 0) {
      const detail = `${name} runs ${text}, which is newer than ${target}. To go back, keep this version in the file and run clusterkit k3s restore with a snapshot from before the upgrade.`;
      return [{ path, summary: 'Downgrade refused', detail }];
    }
    if (wanted.major !== version.major || wanted.minor > version.minor + 1) {
      const detail = `${name} runs ${text}, and Kubernetes cannot skip a minor version on the way to ${target}. Upgrade to v${version.major}.${version.minor + 1} first.`;
      return [{ path, summary: 'Skipped minor version', detail }];
    }
    if (usesEtcd && wanted.minor === 34 && compareVersions(version, parseVersion(BEFORE_ETCD_3_6)!) < 0) {
      const detail = `${name} runs ${text}, whose etcd cannot safely move to the etcd 3.6 of ${target}. Upgrade to ${BEFORE_ETCD_3_6} or a later v1.33 first.`;
      return [{ path, summary: 'Unsafe etcd upgrade', detail }];
    }
  }
  return [];
}

/** Their `rotate-ca` empties the datastore's passwords, after which no server starts. */
const BROKEN_CA_ROTATION = ['v1.28.14+k3s1', 'v1.29.9+k3s1', 'v1.30.5+k3s1', 'v1.31.1+k3s1'];

export function checkCaRotation(running: readonly (string | undefined)[]): SpecProblem[] {
  const broken = BROKEN_CA_ROTATION.find((version) => running.includes(version));
  const detail = `A fault in ${broken} would leave the servers unable to start. Upgrade first, in an apply of its own.`;
  return broken ? [{ path: ['version'], summary: 'This k3s cannot rotate its CAs or service key', detail }] : [];
}

export interface Permissions {
  readonly newToken?: boolean;
  readonly newRoot?: boolean;
}

export function checkCredentials(live: Credentials, spec: ClusterSpec, allowed: Permissions): SpecProblem[] {
  const problems: SpecProblem[] = [];
  if (spec.token && passwordOf(spec.token) !== live.serverPassword && !allowed.newToken) {
    const detail =
      "The cluster's data is encrypted with the token that it has now, and a server would not start with another. " +
      'Put that token back, or run clusterkit k3s rotate token to move to this one.';
    problems.push({ path: ['token'], summary: "The token differs from the cluster's", detail });
  }
  const fault = spec.certificates && !allowed.newRoot && rotationFault(live.files, spec.certificates);
  if (fault) {
    const detail = `${fault} Put the old files back, or run clusterkit k3s rotate -force ca and then restart every pod.`;
    problems.push({ path: ['certificates'], summary: 'The new CA files would break trust', detail });
  }
  return problems;
}

export const NO_AGENT_TOKEN =
  'This cluster was built without an agent token. Set agent_token, or run clusterkit k3s rotate agent-token.';

/** For a cluster without an agent token. Its agents keep the server token, but no further host gets it. */
export function checkNewAgents(spec: ClusterSpec, hasJoined: (name: string) => boolean): SpecProblem[] {
  return nodesOf(spec)
    .filter(({ role, name }) => role === 'agent' && name !== '' && !hasJoined(name))
    .map(({ path }) => ({ path, summary: 'A new agent would get the server token', detail: NO_AGENT_TOKEN }));
}
