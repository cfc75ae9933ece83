// A real etcd and kube-apiserver for any lab test. No controller or kubelet runs: pods stay Pending, a deleted
// namespace stays Terminating, and nothing collects garbage.
import { execFile } from 'node:child_process';
import { kubeconfigFor, stringifyKubeconfig } from '@clusterkit/providers-core/kubernetes';
import type { KubernetesClient, KubernetesTarget } from '@clusterkit/providers-core/kubernetes';
import { completeAuthorities } from './certificates.ts';
import { ControlPlane } from './control-plane.ts';
import { program, type Finished } from './programs.ts';

export interface ApiServer {
  /** With the client certificate of an administrator. */
  readonly target: KubernetesTarget;
  /** Another way for an administrator to log in. */
  readonly token: string;
  readonly kubeconfig: string;
  readonly kubeconfigPath: string;
  readonly client: KubernetesClient;
  stop(): Promise<void>;
}

/** Runs the real kubectl or helm with this kubeconfig alone, and with its caches beside it. */
export function runKubeTool(tool: 'kubectl' | 'helm', kubeconfigPath: string, args: string[]): Promise<Finished> {
  const env = { KUBECONFIG: kubeconfigPath, HOME: `${kubeconfigPath}.home` };
  return new Promise((resolve) => {
    execFile(program(tool), args, { env }, (error, stdout, stderr) => {
      resolve({ status: error ? Number(error.code) : 0, stdout, stderr });
    });
  });
}

/** It takes about 4 seconds and 300 MB, so start one for a whole file: in `beforeAll`, with `stop` in `afterAll`. */
export async function startApiServer(): Promise<ApiServer> {
  const files = await completeAuthorities({});
  const plane = new ControlPlane();
  const token = 'lab-admin-token';
  const tokens = plane.file('tokens.csv', `${token},admin,admin,system:masters\n`);
  try {
    await plane.startEtcd(files);
    await plane.startApiServer(files, '10.43.0.0/16', [`--token-auth-file=${tokens}`]);
  } catch (error) {
    await plane.stop();
    throw error;
  }
  const { target, client } = plane;
  const kubeconfig = await stringifyKubeconfig(kubeconfigFor(target, 'lab'));
  const kubeconfigPath = plane.file('kubeconfig', kubeconfig);
  return { target, token, kubeconfig, kubeconfigPath, client, stop: () => plane.stop() };
}
