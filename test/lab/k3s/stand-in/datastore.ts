// One cluster's data. It lives in one real etcd behind one real kube-apiserver, which all its servers share, so etcd's
// membership is modelled here: one learner at a time, quorum, and no new member while another is down.
import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from 'node:crypto';
import type { AuthorityFiles } from '../../certificates.ts';
import { checkApiServerFlags, ControlPlane } from '../../control-plane.ts';
import { Controllers } from './controllers.ts';
import type { Daemon } from './daemon.ts';
import type { Lab } from './lab.ts';
import type { Settings } from './settings.ts';
import { sha256 } from './tokens.ts';

export interface Member {
  /** The node's name and 8 hex digits. */
  readonly name: string;
  readonly node: string;
  readonly address: string;
  isLearner: boolean;
  /** While it runs. */
  daemon?: Daemon;
  /** The root of the peer CA that it started with. */
  trusts?: string;
  onRemoved?: () => void;
}

/** What servers download when they join. It is stored encrypted with the server's password. */
export interface Bootstrap {
  /** With the passwords, under `PASSWD`. */
  readonly files: AuthorityFiles;
  readonly savedAt: number;
}

const keyOf = (password: string): string => `/bootstrap/${sha256(password).slice(0, 12)}`;
const cipherArguments = (password: string) =>
  ['aes-256-ctr', Buffer.from(sha256(password), 'hex'), Buffer.alloc(16)] as const;

export const WRONG_TOKEN = 'bootstrap data already found and encrypted with different token';

export class Datastore {
  readonly id = randomUUID();
  readonly lab: Lab;
  readonly plane = new ControlPlane();
  readonly controllers = new Controllers(this);
  readonly servers = new Set<Daemon>();
  /** A database of any other kind is played by etcd too. */
  kind: 'etcd' | 'sqlite' | 'external';
  members: Member[] = [];
  password: string;
  bootstrap: Bootstrap;
  private apiServer: { from: string; started: Promise<void>; isUp: boolean } | undefined;

  constructor(lab: Lab, kind: Datastore['kind']) {
    this.lab = lab;
    this.kind = kind;
    lab.datastores.set(this.id, this);
  }

  async save(password: string, files: AuthorityFiles): Promise<void> {
    const bootstrap = { files, savedAt: Date.now() };
    const sealed = createCipheriv(...cipherArguments(password)).update(JSON.stringify(bootstrap), 'utf8');
    await this.plane.etcdctl('put', keyOf(password), sealed.toString('base64'));
    if (this.password && this.password !== password) await this.plane.etcdctl('del', keyOf(this.password));
    Object.assign(this, { password, bootstrap });
  }

  /** After a restore. */
  async load(password: string): Promise<void> {
    const sealed = await this.plane.etcdctl('get', keyOf(password), '--print-value-only');
    if (sealed.trim() === '') throw new Error(WRONG_TOKEN);
    const bootstrap = JSON.parse(createDecipheriv(...cipherArguments(password)).update(sealed, 'base64', 'utf8'));
    Object.assign(this, { password, bootstrap });
  }

  /** The shared API server starts again only when a server brings other CAs or flags than it has. */
  async runApiServer(settings: Settings): Promise<void> {
    const flags = settings.all('kube-apiserver-arg').map((argument) => `--${argument.replace(/^-+/, '')}`);
    if (flags.length > 0) await checkApiServerFlags(flags);
    const args = [this.bootstrap.files, settings.critical['service-cidr'], flags] as const;
    const from = JSON.stringify(args);
    if (this.apiServer?.from !== from) {
      const before = this.apiServer?.started.catch(() => {});
      const started = Promise.resolve(before).then(() => this.plane.startApiServer(...args));
      this.apiServer = { from, started, isUp: false };
    }
    const { apiServer } = this;
    await apiServer.started;
    apiServer.isUp = true;
  }

  get hasQuorum(): boolean {
    if (this.kind !== 'etcd') return true;
    const voters = this.members.filter(({ isLearner }) => !isLearner);
    return voters.filter(({ daemon }) => daemon).length > voters.length / 2;
  }

  get isAvailable(): boolean {
    return this.hasQuorum && this.servers.size > 0 && this.apiServer?.isUp === true;
  }

  addMember(daemon: Daemon): Member {
    const isLearner = this.members.length > 0;
    if (this.members.some(({ node }) => node === daemon.nodeName)) {
      daemon.exit('etcd cluster join failed: duplicate node name found, please use a unique name for this node');
      daemon.signal.throwIfAborted();
    }
    if (this.members.some((member) => member.isLearner)) {
      this.lab.record(`second learner ${daemon.nodeName}`);
      throw new Error('etcdserver: too many learner members in cluster');
    }
    if (this.members.some((member) => !member.daemon)) throw new Error('etcdserver: unhealthy cluster');
    const node = daemon.nodeName;
    const member = { name: `${node}-${randomBytes(4).toString('hex')}`, node, address: daemon.addresses[0], isLearner };
    this.members.push(member);
    this.lab.record(`member added ${node}`);
    return member;
  }

  /** Keeps a member running until its k3s exits. */
  runMember(member: Member, daemon: Daemon): void {
    member.daemon = daemon;
    const promotion = setInterval(() => {
      if (!member.isLearner || !this.hasQuorum || daemon.machine.faults.neverVoter) return;
      member.isLearner = false;
      this.lab.record(`member promoted ${member.node}`);
      this.controllers.wake();
    }, this.lab.promotionMs);
    daemon.onExit(() => {
      clearInterval(promotion);
      const hadQuorum = this.hasQuorum;
      member.daemon = undefined;
      if (hadQuorum && !this.hasQuorum && this.members.length > 1) this.lab.record('quorum lost');
    });
  }

  /** A member cannot talk to those under another root. */
  requireTrust({ trusts }: Member): void {
    const strangers = this.members.filter((other) => other.daemon && other.trusts !== trusts);
    if (strangers.length >= this.members.length / 2) throw new Error('x509: certificate signed by unknown authority');
  }

  removeMember(name: string): void {
    const member = this.members.find((candidate) => candidate.name === name);
    if (!member) return;
    this.members = this.members.filter((other) => other !== member);
    this.lab.record(`member removed ${member.node}`);
    if (!this.hasQuorum) this.lab.record('quorum lost');
    if (member.daemon) member.onRemoved?.();
  }

  async discard(): Promise<void> {
    this.lab.datastores.delete(this.id);
    this.controllers.stop();
    await this.plane.stop();
  }
}
