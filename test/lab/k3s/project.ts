// A folder with one k3s_cluster, which tests edit as data and apply with the bundled command line.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubernetesClient, parseKubeconfig, targetOf } from '@clusterkit/providers-core/kubernetes';
import { afterAll, beforeAll, expect } from 'vitest';
import { project, startCli, type Started } from '../../cli.ts';
import { runKubeTool } from '../api-server.ts';
import { clusterText, labSettings, nodeOn, type NodeBlock } from './configuration.ts';
import { Lab } from './stand-in/lab.ts';
import type { Machine } from './stand-in/machine.ts';

export const VERSIONS = ['v1.30.6+k3s1', 'v1.31.2+k3s1', 'v1.32.1+k3s1'];

/** A lab that lasts as long as the file. */
export function useLab(networkId: number): Lab {
  const lab = new Lab(networkId);
  beforeAll(() => lab.open());
  afterAll(() => lab.close());
  return lab;
}

export async function eventually(check: () => unknown, seconds = 30): Promise<void> {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(50)) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const isReady = (node): boolean =>
  node.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;

export class Project {
  readonly cwd = project();
  readonly home = project();
  /** The resource's arguments, apart from its nodes. */
  settings: Record<string, unknown>;
  servers: NodeBlock[];
  agents: NodeBlock[];
  /** More HCL for the same file. */
  extra = '';
  env: Record<string, string> = {};
  /** All that the command line has printed. */
  transcript = '';

  constructor(settings: Project['settings'], servers: NodeBlock[], agents: NodeBlock[] = []) {
    this.settings = settings;
    this.servers = servers;
    this.agents = agents;
  }

  static on(lab: Lab, servers: Machine[], agents: Machine[] = [], settings: object = {}): Project {
    return new Project(
      { ...labSettings(lab), version: VERSIONS[1], ...settings },
      servers.map(nodeOn),
      agents.map(nodeOn),
    );
  }

  node(name: string): NodeBlock {
    return [...this.servers, ...this.agents].find((node) => node.name === name);
  }

  drop(...names: string[]): void {
    this.servers = this.servers.filter(({ name }) => !names.includes(name));
    this.agents = this.agents.filter(({ name }) => !names.includes(name));
  }

  start(...args: string[]): Started {
    writeFileSync(join(this.cwd, 'main.tf'), clusterText(this.settings, this.servers, this.agents) + this.extra);
    const env = { HOME: this.home, NO_COLOR: '1', NO_PROXY: '*', SSH_AUTH_SOCK: undefined, KUBECONFIG: undefined };
    const started = startCli(args, { cwd: this.cwd, env: { ...env, ...this.env } });
    started.child.stdin.end();
    return started;
  }

  /** Gives all that was printed, after checking the exit code. */
  async run(args: string[], expectedCode = 0): Promise<string> {
    const { code, stdout, stderr } = await this.start(...args).done;
    this.transcript += stdout + stderr;
    expect(code, `clusterkit ${args.join(' ')}\n${stdout}${stderr}`).toBe(expectedCode);
    return stdout + stderr;
  }

  /** Gives the error on one line, without its frame. */
  async refuse(...args: string[]): Promise<string> {
    const printed = await this.run(args, 1);
    return printed.slice(printed.indexOf('Error: ')).replace(/[\s│╷╵]+/g, ' ');
  }

  apply(): Promise<string> {
    return this.run(['apply', '-auto-approve']);
  }

  /** A refresh waits for a lost host as long as the state says, so a test that will lose one stores a short limit. */
  async becomeImpatient(): Promise<void> {
    this.settings.ssh = { ...this.settings.ssh, timeout: '2s' };
    await this.apply();
  }

  failToApply(): Promise<string> {
    return this.refuse('apply', '-auto-approve');
  }

  destroy(): Promise<string> {
    return this.run(['destroy', '-auto-approve']);
  }

  async expectNoChanges(): Promise<void> {
    await this.run(['plan', '-detailed-exitcode']);
  }

  expectChanges(): Promise<string> {
    return this.run(['plan', '-detailed-exitcode'], 2);
  }

  /** Of the k3s_cluster, as stored. */
  get attributes() {
    const { resources } = JSON.parse(readFileSync(join(this.cwd, 'terraform.tfstate'), 'utf8'));
    return resources.find(({ type }) => type === 'k3s_cluster')?.instances[0].attributes;
  }

  /** Calls the API with the resource's kubeconfig. */
  async api<Result>(call: (client: KubernetesClient) => Promise<Result>): Promise<Result> {
    const client = new KubernetesClient(await targetOf(await parseKubeconfig(this.attributes.kubeconfig)));
    return call(client).finally(() => client.close());
  }

  get(path: string) {
    return this.api((client) => client.get(path));
  }

  /** Gives standard output of the real kubectl or helm, run with the resource's kubeconfig. */
  async tool(name: 'kubectl' | 'helm', ...args: string[]): Promise<string> {
    const path = join(this.home, 'from-state.yaml');
    writeFileSync(path, this.attributes.kubeconfig, { mode: 0o600 });
    const { status, stdout, stderr } = await runKubeTool(name, path, args);
    expect(status, `${name} ${args.join(' ')}\n${stderr}`).toBe(0);
    return stdout;
  }

  /** The cluster has exactly the configured nodes, each Ready and schedulable, and running the resource's version. */
  async expectHealthy(): Promise<void> {
    const { items } = await this.get('/api/v1/nodes');
    const found = items.map((node) => [
      node.metadata.name,
      [isReady(node), node.spec.unschedulable ?? false, node.status.nodeInfo.kubeletVersion],
    ]);
    const wanted = [...this.servers, ...this.agents].map(({ name }) => [name, [true, false, this.attributes.version]]);
    expect(Object.fromEntries(found)).toEqual(Object.fromEntries(wanted));
  }

  async store(name: string): Promise<void> {
    await this.api((client) => client.create('/api/v1/namespaces/default/configmaps', { metadata: { name } }));
  }

  async holds(name: string): Promise<boolean> {
    return (await this.get(`/api/v1/namespaces/default/configmaps/${name}`)) !== undefined;
  }
}

export function votersOn(machine: Machine): string[] {
  const { members } = machine.lab.datastoreOn(machine);
  return members.map(({ node, isLearner }) => (isLearner ? `${node} (learner)` : node)).sort();
}

export function expectNoK3s(machine: Machine): void {
  const paths = ['/usr/local/bin/k3s', '/etc/rancher/k3s', '/etc/rancher/node/password', '/var/lib/rancher/k3s'];
  const { installed, enabled, running } = machine.services;
  expect([...paths.filter((path) => machine.has(path)), ...installed, ...enabled, ...running], machine.name).toEqual(
    [],
  );
}
