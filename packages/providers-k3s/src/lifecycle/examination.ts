import { probed, type Finding } from '@clusterkit/graph/internal/provider';
import type { ClusterSpec } from '../spec/spec.ts';
import { hostFault } from './preflight.ts';
import { withSession, type ClusterOptions, type Node, type Session } from './session.ts';

async function examineHost(session: Session, node: Node): Promise<string> {
  const { machine, spec } = node;
  await machine.survey();
  const { init, machine: processor, missingPrograms, version } = machine.facts;
  const cannotLock = spec.role === 'server' && missingPrograms.includes('flock');
  const fault = cannotLock ? 'It has no flock. Install util-linux.' : hostFault(session, node);
  if (fault) throw new Error(fault);
  return `Logged in with root's rights: ${processor}, ${init}, ${version ? `k3s ${version}` : 'no k3s yet'}.`;
}

/** Holds each host to what an apply asks of it, with no lock, and without remembering its key. */
export function examineHosts(spec: ClusterSpec, options: ClusterOptions): Promise<Finding[]> {
  return withSession(spec, { ...options, remembersHosts: false }, 'brief', (session) =>
    Promise.all(
      session.nodes.map((node) =>
        probed(`k3s ${node.spec.role} ${node.spec.name} at ${node.spec.host}`, () => examineHost(session, node)),
      ),
    ),
  );
}
