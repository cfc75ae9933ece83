import { randomBytes } from 'node:crypto';
import {
  DiagnosticsError,
  failure,
  nullValue,
  unknownAsNull,
  unmarkDeep,
  type Diagnostics,
  type Value,
} from '@clusterkit/hcl';
import type { Change } from '../../plan/plan.ts';
import type { AppliedObject, ProviderObject } from '../../provider/provider.ts';
import {
  impliedType,
  markSensitive,
  normalizeLenient,
  resultViolations,
  withoutWriteOnly,
} from '../../schema/index.ts';
import { identityOf, withIdentity, withoutInstance } from '../../state/identity.ts';
import type { StoredObject } from '../../state/state.ts';
import type { ProviderInstance } from '../evaluation/configured-providers.ts';
import { configOf } from '../evaluation/resource-config.ts';
import type { Subject } from '../evaluation/walk.ts';
import { diffInstance, type Diff } from '../planning/diff.ts';
import type { CallSite } from '../providers/calls.ts';
import { encodeObject, requireConforming, sameValue, sensitivePaths } from '../providers/objects.ts';
import { announced, partListener } from '../providers/progress.ts';
import type { Application } from './application.ts';
import { provision } from './provisioning.ts';

interface Step {
  readonly application: Application;
  readonly subject: Subject;
  readonly change: Change;
  readonly provider: ProviderInstance;
  readonly site: CallSite;
  readonly config: Value;
  /** Undefined for a create. */
  readonly prior: ProviderObject | undefined;
}

/** Carries out an update, a create, or the creating half of a replacement. */
export async function createOrUpdate(
  application: Application,
  subject: Subject,
  change: Change,
  diagnostics: Diagnostics,
): Promise<void> {
  const { walk, recorder, tally } = application;
  const { node, address } = subject;
  const provider = walk.providers.for(subject, diagnostics);
  const site = walk.run.site(node, diagnostics);
  site.conceal(change.before);
  walk.preconditions(subject, diagnostics);
  const config = await configOf(walk, subject, provider.provider, site);
  const stored = recorder.objects.get(address.text);
  const prior =
    change.action === 'update'
      ? { value: change.before, private: stored?.private, identity: identityOf(stored) }
      : undefined;
  const step = { application, subject, change, provider, site, config, prior };
  const diff = await diffInstance({ node, provider: provider.provider, site, config, prior, forceReplace: false });
  holdToPlan(step, diff);
  if (prior && sameValue(prior.value, diff.planned.value)) {
    // What was unknown turned out the same, or only the marks differ, so the provider has nothing to do.
    const object = { value: diff.planned.value, private: prior.private };
    recorder.settle(address.text, [], [toStored(step, object, false)]);
    if (diff.action === 'update') {
      await announced(walk.run, 'update', subject, prior.value, async () => object);
      tally.changed++;
    }
    application.suppliers.note(address, node.schema, object.value);
    return walk.settle(subject, object.value, diagnostics);
  }
  const { value } = await announced(walk.run, prior ? 'update' : 'create', subject, prior?.value, () =>
    carryOut(step, diff),
  );
  tally[prior ? 'changed' : 'added']++;
  walk.settle(subject, value, diagnostics);
}

/** Nothing may happen that the plan did not show. */
function holdToPlan({ subject: { node, address }, change, config }: Step, diff: Diff): void {
  if (!config.whollyKnown) {
    const detail = `An argument of ${address.text} is still unknown, because it comes from an instance that this run leaves out.`;
    throw failure('unknown-argument', 'Configuration contains unknown value', detail, node.range);
  }
  const violations =
    diff.action === 'replace'
      ? ['It was planned as an update, but now needs to be replaced.']
      : resultViolations(node.schema.block, change.after, diff.planned.value);
  if (violations.length === 0) return;
  const detail = `${violations.join('\n')}\n\nSomething that it reads, such as a file, has changed since the plan, or its provider is at fault. Make a new plan.`;
  throw failure('inconsistent-plan', 'Provider produced inconsistent final plan', detail, node.range);
}

function toStored(
  { application, subject, provider, prior }: Step,
  object: ProviderObject,
  tainted: boolean,
): StoredObject {
  const { node, address } = subject;
  const { foreign } = application.plan.priorState.objects.get(address.text) ?? {};
  return {
    address,
    provider: provider.address,
    providerKey: provider.key,
    ...encodeObject(node.schema, object),
    tainted,
    dependencies: application.ancestry.of(node),
    createBeforeDestroy: node.createBeforeDestroy,
    foreign: withIdentity(prior ? foreign : withoutInstance(foreign), object.identity),
  };
}

async function carryOut(step: Step, { planned, config }: Diff): Promise<ProviderObject> {
  const { application, subject, provider, site, prior } = step;
  const { recorder, walk, suppliers } = application;
  const { node, address } = subject;
  const { diagnostics } = site;
  const provisioners = prior ? [] : node.provisioners.filter((bound) => bound.config.when === 'create');
  const intend = (bytes: string | undefined): Promise<void> => {
    const object = toStored(step, { value: planned.value, private: bytes }, provisioners.length > 0);
    return recorder.intend({ key: address.text, action: prior ? 'update' : 'create', planned: object });
  };
  const intended = node.schema.residence !== 'state';
  if (intended) await intend(planned.private);
  let underWay = false;
  const request = {
    type: address.type,
    prior: prior ? unmarkDeep(prior.value) : nullValue(impliedType(node.schema.block)),
    planned: { value: unmarkDeep(planned.value), private: planned.private, identity: planned.identity },
    config: unmarkDeep(config),
    sensitivePaths: sensitivePaths(config),
    awaitOthers: walk.run.slots.patience(),
    progress: (line: string): void => walk.run.emit({ type: 'step', address, line: walk.run.redact(line, site) }),
    part: partListener(walk.run, address, site),
    journal: (bytes: string): Promise<void> => {
      underWay = true;
      return intend(bytes);
    },
  };
  const answer = await site.attempt(`Cannot ${prior ? 'update' : 'create'} the object`, () =>
    provider.provider.apply(request, site),
  );
  const object = answer && acceptResult(step, planned.value, answer);
  if (!object) {
    // A create that was cut short may still finish, so its intent stays open for the next plan.
    if (prior || !(underWay || (intended && (site.signal.aborted || site.lost)))) recorder.settle(address.text, [], []);
    throw new DiagnosticsError(diagnostics.items);
  }

  // Until its provisioners have all run, a new object is on record as tainted.
  const broken = diagnostics.errorCount > 0 && !node.schema.resumable;
  const stored = toStored(step, object, !prior && (broken || provisioners.length > 0));
  recorder.settle(address.text, [], [...depose(step), stored]);
  diagnostics.throwIfFailed();
  suppliers.note(address, node.schema, object.value);
  if (provisioners.length === 0) return object;
  await recorder.durable();
  subject.expansion.set(subject.index, object.value);
  const scope = walk.scope(subject.instance, subject.member, ['self', object.value]);
  await provision(
    walk.run,
    { address, provisioners, scope, suppliersOf: (bound, host) => suppliers.of(node, bound, host) },
    diagnostics,
  );
  recorder.settle(address.text, [], [{ ...stored, tainted: false }]);
  return object;
}

/** Whatever exists is kept, even when the provider has broken its word about it. */
function acceptResult(
  { subject: { node }, site }: Step,
  planned: Value,
  answer: AppliedObject,
): ProviderObject | undefined {
  const { block } = node.schema;
  const summary = 'Provider produced inconsistent result after apply';
  const succeeded = site.diagnostics.errorCount === 0;
  if (answer.value.kind === 'null' || answer.value.kind === 'unknown') {
    if (succeeded) site.blame(summary, ['It returned no object.']);
    return undefined;
  }
  requireConforming(node.schema, answer.value, site);
  if (!answer.value.whollyKnown && succeeded) site.blame(summary, ['Part of the object is still unknown.']);
  const known = withoutWriteOnly(block, answer.value.whollyKnown ? answer.value : unknownAsNull(answer.value));
  const value = markSensitive(block, answer.lenient ? normalizeLenient(block, known) : known, sensitivePaths(planned));
  if (!answer.lenient && site.diagnostics.errorCount === 0)
    site.blame(summary, resultViolations(block, planned, value));
  return { value, private: answer.private, identity: answer.identity };
}

// The old object steps aside in the same record in which the new one arrives.
function depose({ application: { recorder, deposedKeys }, change }: Step): StoredObject[] {
  const old = change.action === 'create-then-delete' ? recorder.objects.get(change.address.text) : undefined;
  if (!old) return [];
  const deposed = randomBytes(4).toString('hex');
  deposedKeys.set(change.address.text, deposed);
  return [{ ...old, deposed }];
}
