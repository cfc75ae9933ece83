import { checkCluster } from '../spec/checks.ts';
import { refuseIfAny, type ClusterSpec } from '../spec/spec.ts';
import { Installer } from './installer.ts';
import { foundCluster, founderOf, identifyCluster, joinAgents, joinServers, reviveServers } from './joining.ts';
import { installCniPlugins } from './plugins.ts';
import { checkHosts, checkIdentity, chooseVersion, lockAndObserve } from './preflight.ts';
import type { ClusterRecord } from './record.ts';
import { makeRoom, removeLeaving } from './removal.ts';
import { restoreSnapshot, type RestoreOrder } from './restore.ts';
import { mendServers, migrateToEtcd, reconcileNodes, rollAgents, rollServers } from './rollout.ts';
import { beginRotation, endRotation, firstCredentials, roundsOf, settleCredentials } from './rotation.ts';
import type { RotationOrder } from './rotation.ts';
import { inParallel, withSession, type ClusterOptions } from './session.ts';
import { snapshotBeforeUpgrade } from './snapshot.ts';

/** What a run is to do once, beyond making the cluster match its spec. */
export interface Orders {
  readonly restore?: RestoreOrder;
  readonly rotate?: RotationOrder;
}

/**
 * Builds a cluster, or brings one to the spec. Each phase goes by what the hosts show, and skips what is done, so a
 * run that failed is resumed by running it again with the last record.
 */
export async function applyCluster(spec: ClusterSpec, options: ClusterOptions & Orders): Promise<ClusterRecord> {
  refuseIfAny(checkCluster(spec));
  const { restore, rotate } = options;
  return withSession(spec, options, 'patient', async (session) => {
    const [first] = await Promise.all([firstCredentials(session), lockAndObserve(session)]);
    await checkHosts(session);
    await chooseVersion(session, restore !== undefined);
    const installer = new Installer(session);
    const rollout = { session, installer };
    if (restore) await restoreSnapshot(session, installer, restore);
    else checkIdentity(session);
    const rotation = await settleCredentials(session, first, rotate);
    const founder = founderOf(session);
    // A running cluster is not touched until every host has the release.
    await (founder ? installer.staging.stage(founder.machine) : installer.staging.stageAll());
    await session.remember({});

    if (founder) await foundCluster(session, installer, founder);
    await reviveServers(session, installer);
    await identifyCluster(session, restore !== undefined);
    await migrateToEtcd(rollout);
    await snapshotBeforeUpgrade(session);
    await mendServers(rollout);
    if (rotation?.stored) await rollServers(rollout);
    await makeRoom(session, installer.staging);
    await joinServers(session, installer);
    for (const [index, round] of (rotation?.stored === false ? roundsOf(session, rotation) : []).entries()) {
      if (index > 0) await rollServers(rollout);
      await beginRotation(session, round);
    }
    const renewCertificates = rotate?.what === 'certificates';
    await rollServers({ ...rollout, renewCertificates });
    await rollAgents({ ...rollout, renewCertificates });
    await joinAgents(session, installer);
    await inParallel(session.nodes, (node) => installer.updateMembership(node));
    await endRotation(session);
    await installCniPlugins(session);

    await reconcileNodes(session);
    await removeLeaving(session);
    return session.record;
  });
}
