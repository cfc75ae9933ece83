import { failure, type Diagnostics } from '@clusterkit/hcl';
import type { Change } from '../../plan/plan.ts';
import { adoptStored, openEphemeral, readData, unread } from '../evaluation/reading.ts';
import { configOf } from '../evaluation/resource-config.ts';
import type { Subject } from '../evaluation/walk.ts';
import { hasConditions, type ResourceNode } from '../graph/nodes.ts';
import { isTargeted } from '../planning/selection.ts';
import { applyStateless } from '../stateless.ts';
import type { Application } from './application.ts';
import { createOrUpdate } from './create-or-update.ts';

/** Whether a change brings a new value into being. */
export const builds = ({ action }: Change): boolean => action !== 'no-op' && action !== 'delete' && action !== 'forget';

/** The instances of one resource during an apply. */
export class ResourceApplier {
  private readonly application: Application;
  private readonly node: ResourceNode;
  private readonly changes: ReadonlyMap<string, Change>;
  private readonly readsAgain: boolean;
  private readonly waiting: Map<string, Subject> = new Map();

  constructor(application: Application, node: ResourceNode, changes: readonly Change[], readsAgain: boolean) {
    this.readsAgain = readsAgain;
    this.application = application;
    this.node = node;
    this.changes = new Map(
      changes.flatMap((change) => (change.deposed === undefined ? [[change.address.text, change]] : [])),
    );
  }

  /** Finds the instances again, and gives a value to each that has nothing to build. */
  begin(): boolean | Promise<boolean> {
    const { walk, suppliers } = this.application;
    const { node } = this;
    const subjects = walk.subjects(node);
    if (!subjects) return false;
    const laborious: Subject[] = [];
    for (const subject of subjects) {
      const change = this.changes.get(subject.address.text);
      if (node.schema.stateless) {
        laborious.push(subject);
      } else if (change && builds(change)) {
        this.waiting.set(subject.address.text, subject);
      } else if (change && (change.action !== 'no-op' || !hasConditions(node))) {
        subject.expansion.set(subject.index, change.before);
      } else {
        laborious.push(subject);
      }
      if (change && !builds(change)) suppliers.note(subject.address, node.schema, change.before);
    }
    if (laborious.length === 0) return true;
    return walk.run.operateOnEach(
      laborious,
      (subject, diagnostics) => this.keep(subject, diagnostics),
      node.resource.mutex,
    );
  }

  build(change: Change, diagnostics: Diagnostics): Promise<void> {
    const subject = this.waiting.get(change.address.text);
    if (subject) {
      return change.action === 'read'
        ? this.read(subject, diagnostics)
        : createOrUpdate(this.application, subject, change, diagnostics);
    }
    const detail = `${change.address.text} was planned, but its count or for_each now comes out differently. Make a new plan.`;
    throw failure('inconsistent-plan', 'Planned instance no longer declared', detail, this.node.range);
  }

  private async keep(subject: Subject, diagnostics: Diagnostics): Promise<void> {
    const { walk, plan } = this.application;
    const { address } = subject;
    if (address.mode === 'ephemeral' || this.readsAgain) return this.read(subject, diagnostics);
    const change = this.changes.get(address.text);
    // The plan of a targeted run has no change for an instance that it leaves out.
    if (this.node.schema.stateless && plan.mode === 'normal' && (change || !isTargeted(plan))) {
      return applyStateless(this.application, subject, diagnostics);
    }
    if (!change) return adoptStored(walk, subject, plan.priorState.objects.get(address.text), diagnostics);
    walk.preconditions(subject, diagnostics);
    walk.settle(subject, change.after, diagnostics);
  }

  private async read(subject: Subject, diagnostics: Diagnostics): Promise<void> {
    const { walk, recorder } = this.application;
    const provider = walk.providers.for(subject, diagnostics);
    const site = walk.run.site(this.node, diagnostics);
    walk.preconditions(subject, diagnostics);
    const config = await configOf(walk, subject, provider.provider, site);
    if (!config.whollyKnown) return walk.settle(subject, unread(subject, config), diagnostics);
    if (subject.address.mode === 'ephemeral') {
      return walk.settle(subject, await openEphemeral(walk, subject, provider, config, site), diagnostics);
    }
    const { value, stored } = await readData(walk, subject, provider, config, site);
    if (stored) recorder.settle(subject.address.text, [], [stored]);
    walk.settle(subject, value, diagnostics);
  }
}
