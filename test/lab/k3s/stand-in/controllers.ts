// The little that the tests need of k3s's controllers and of Kubernetes's own, and the kubelets' part in a pod's life.
import type { Daemon } from './daemon.ts';
import type { Datastore } from './datastore.ts';

export const ETCD = 'etcd.k3s.cattle.io';
export const passwordSecret = (node: string): string =>
  `/api/v1/namespaces/kube-system/secrets/${node}.node-password.k3s`;

/** A pod with this label stays Terminating. */
export const NEVER_EXITS = 'stand-in/never-exits';

/** How long a Node stays Ready without its kubelet. It is 40 seconds in a real cluster. */
const GRACE_MS = 4000;

const conditionOf = (object, type: string) => object.status?.conditions?.find((condition) => condition.type === type);
const pathOf = (group: string, plural: string, { metadata }): string =>
  `${group}/namespaces/${metadata.namespace}/${plural}/${metadata.name}`;

export class Controllers {
  readonly kubelets = new Map<string, Daemon>();
  private readonly datastore: Datastore;
  /** Each Node's etcd member, as last seen. */
  private readonly nodes = new Map<string, string | undefined>();
  private readonly silentSince = new Map<string, number>();
  private readonly timer = setInterval(() => this.wake(), 1000);
  private isBusy = false;
  private isWanted = false;

  constructor(datastore: Datastore) {
    this.datastore = datastore;
  }

  /** Asks for a pass soon. */
  wake(): void {
    this.isWanted = true;
    if (!this.isBusy) void this.work();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  nodeExists(name: string, member: string | undefined): void {
    this.nodes.set(name, member);
  }

  private get client() {
    return this.datastore.plane.client;
  }

  private async work(): Promise<void> {
    this.isBusy = true;
    while (this.isWanted && this.datastore.isAvailable) {
      this.isWanted = false;
      // As with any controller, what fails is done in a later pass.
      await Promise.allSettled([this.settleNodes(), this.settlePods()]);
    }
    this.isBusy = false;
  }

  private setCondition(name: string, condition: object): Promise<unknown> {
    const status = { conditions: [condition] };
    return this.client.patch(`/api/v1/nodes/${name}/status`, { status }, { type: 'strategic-merge' });
  }

  private async settleNodes(): Promise<void> {
    const gone = new Map(this.nodes);
    const nodes = await this.client.list('/api/v1/nodes');
    for (const { metadata } of nodes) gone.delete(metadata.name);
    for (const [name, member] of gone) {
      this.nodes.delete(name);
      this.datastore.removeMember(member);
      await this.client.delete(passwordSecret(name));
    }
    for (const node of nodes) await this.settleNode(node);
  }

  private async settleNode(node): Promise<void> {
    const { name, annotations = {} } = node.metadata;
    const memberName = annotations[`${ETCD}/node-name`];
    this.nodeExists(name, memberName);
    if (annotations[`${ETCD}/remove`] === 'true' && memberName) {
      this.datastore.removeMember(memberName);
      const done = { [`${ETCD}/removed-node-name`]: memberName, [`${ETCD}/node-name`]: null };
      await this.client.patch(`/api/v1/nodes/${name}`, { metadata: { annotations: done } });
    }
    const member = this.datastore.members.find((candidate) => candidate.name === memberName);
    const voter = member?.isLearner ? 'False' : 'True';
    if (member && conditionOf(node, 'EtcdIsVoter')?.status !== voter) {
      await this.setCondition(name, { type: 'EtcdIsVoter', status: voter });
    }

    if (this.kubelets.has(name)) return void this.silentSince.delete(name);
    if (!this.silentSince.has(name)) this.silentSince.set(name, Date.now());
    if (Date.now() - this.silentSince.get(name) > GRACE_MS && conditionOf(node, 'Ready')?.status !== 'Unknown') {
      await this.setCondition(name, {
        type: 'Ready',
        status: 'Unknown',
        message: 'Kubelet stopped posting node status.',
      });
    }
  }

  private async settlePods(): Promise<void> {
    const pods = await this.client.list('/api/v1/pods');
    if (pods.length === 0) return;
    for (const pod of pods) {
      const path = pathOf('/api/v1', 'pods', pod);
      const { deletionTimestamp, labels = {} } = pod.metadata;
      const isServed = this.kubelets.has(pod.spec.nodeName);
      const isOrphan = pod.spec.nodeName && !this.nodes.has(pod.spec.nodeName);
      if (isOrphan || (isServed && deletionTimestamp && !labels[NEVER_EXITS])) {
        await this.client.delete(path, { body: { gracePeriodSeconds: 0 } });
      } else if (isServed && pod.status.phase === 'Pending') {
        const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
        await this.client.patch(`${path}/status`, { status });
      }
    }
    for (const budget of await this.client.list('/apis/policy/v1/poddisruptionbudgets'))
      await this.settleBudget(budget, pods);
  }

  /** Knows `matchLabels`, and `minAvailable` as a number. */
  private async settleBudget(budget, pods): Promise<void> {
    const { selector, minAvailable } = budget.spec;
    const chosen = pods.filter(({ metadata }) =>
      Object.entries(selector.matchLabels).every(([key, value]) => metadata.labels?.[key] === value),
    );
    const healthy = chosen.filter((pod) => !pod.metadata.deletionTimestamp && conditionOf(pod, 'Ready')).length;
    const status = {
      observedGeneration: budget.metadata.generation,
      expectedPods: chosen.length,
      currentHealthy: healthy,
      desiredHealthy: minAvailable,
      disruptionsAllowed: Math.max(0, healthy - minAvailable),
    };
    await this.client.patch(`${pathOf('/apis/policy/v1', 'poddisruptionbudgets', budget)}/status`, { status });
  }
}
