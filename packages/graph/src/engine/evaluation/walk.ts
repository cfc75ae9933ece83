import {
  SENSITIVE,
  withMarks,
  dynamicType,
  failure,
  functionNames,
  numberType,
  stringType,
  unknownValue,
} from '@clusterkit/hcl/internal';
import type { Diagnostics, HclFunction, Scope, Type, Value } from '@clusterkit/hcl/internal';
import { loadAllowingHost } from '@clusterkit/hcl/node';
import { instanceAddress, type InstanceAddress } from '../../address.ts';
import type { Condition, InputValue, Repetition } from '../../module.ts';
import type { PlanMode } from '../../plan/plan.ts';
import { impliedType } from '../../schema/index.ts';
import type { Graph } from '../graph/graph.ts';
import type { Node, Place, ResourceNode } from '../graph/nodes.ts';
import type { Run } from '../run.ts';
import { CheckLog, hasRules, judge } from './conditions.ts';
import { ConfiguredProviders } from './configured-providers.ts';
import { Expansion, newModuleInstance, type ModuleInstance } from './expansion.ts';
import { Footprint } from './footprint.ts';
import { membersOf, MOST_INSTANCES, SINGLE, unknownRepetition, type Member } from './repetition.ts';
import { InstanceScope, type Surroundings } from './scope.ts';

export interface WalkSettings {
  /** `validate` knows no variable and no instance. `inspect` knows only the stored state. */
  readonly phase: 'validate' | 'plan' | 'apply' | 'inspect';
  /** In place of the run's. */
  readonly variables?: ReadonlyMap<string, InputValue>;
  readonly timestamp?: string;
  /** The configuration serves only to reach existing objects, so what cannot be known from them is just unknown. */
  readonly partial?: boolean;
  /** A failed precondition or postcondition only warns, because nothing is about to be built. */
  readonly lenientConditions?: boolean;
}

/** For a walk that builds nothing, and evaluates the configuration only to reach the objects that exist. */
export const REACHING: Pick<WalkSettings, 'partial' | 'lenientConditions'> = { partial: true, lenientConditions: true };

export function settingsFor(mode: PlanMode): Pick<WalkSettings, 'partial' | 'lenientConditions'> {
  return mode === 'destroy' ? REACHING : { lenientConditions: mode === 'refresh-only' };
}

/** One instance of a resource. */
export interface Subject {
  readonly node: ResourceNode;
  readonly instance: ModuleInstance;
  readonly member: Member;
  readonly address: InstanceAddress;
  readonly expansion: Expansion;
  readonly index: number;
}

/** The values of one pass over the graph. */
export class Walk {
  readonly run: Run;
  readonly graph: Graph;
  readonly settings: WalkSettings;
  readonly variables: ReadonlyMap<string, InputValue>;
  readonly root: ModuleInstance;
  readonly checks: CheckLog = new CheckLog();
  readonly footprint: Footprint = new Footprint();
  readonly providers: ConfiguredProviders = new ConfiguredProviders(this);
  private readonly surroundings: Surroundings;
  private readonly instances: Map<Place, ModuleInstance[]> = new Map();
  private instanceCount: number = 0;

  static async start(run: Run, graph: Graph, settings: WalkSettings): Promise<Walk> {
    const { configuration, env, harness } = run.options;
    // A scope that is handed out gets expressions from outside the configuration.
    const everyFunction = settings.phase === 'inspect' || harness?.inspect !== undefined;
    const functions = await loadAllowingHost(
      everyFunction ? [...functionNames, ...graph.functionNames] : graph.functionNames,
      {
        directory: configuration.directory,
        homeDirectory: env?.HOME ?? env?.USERPROFILE,
        planTimestamp: settings.timestamp,
        impure: settings.phase === 'apply' || settings.phase === 'inspect',
      },
    );
    return new Walk(run, graph, settings, functions);
  }

  private constructor(run: Run, graph: Graph, settings: WalkSettings, functions: ReadonlyMap<string, HclFunction>) {
    this.run = run;
    this.graph = graph;
    this.settings = settings;
    this.variables = settings.variables ?? run.variables;
    const { configuration, workingDirectory = configuration.directory, workspace = 'default' } = run.options;
    this.surroundings = {
      references: graph.references,
      functions,
      workingDirectory: workingDirectory.replaceAll('\\', '/'),
      workspace,
      applying: settings.phase === 'apply',
      providerFunctions: (node) => this.providers.any(node)?.functions,
    };
    // A command may print one from its environment before anything has evaluated it.
    for (const [name, { value }] of this.variables) {
      const variable = configuration.root.variables.get(name);
      if (variable?.sensitive || variable?.ephemeral) run.secrets.add(withMarks(value, SENSITIVE));
    }
    this.root = this.addInstance(graph.root, undefined, SINGLE);
  }

  instancesOf(place: Place): readonly ModuleInstance[] {
    return this.instances.get(place) ?? [];
  }

  addInstance(place: Place, parent: ModuleInstance | undefined, member: Member): ModuleInstance {
    const instance = newModuleInstance(place, parent, member);
    if (!this.instances.has(place)) this.instances.set(place, []);
    this.instances.get(place)!.push(instance);
    return instance;
  }

  scope(instance: ModuleInstance, member: Member = SINGLE, own?: readonly [string, Value]): Scope {
    return new InstanceScope(this.surroundings, instance, member, own);
  }

  /** Runs a step in every instance of a node's module, and tells whether all succeeded. */
  inEachInstance(node: Node, step: (instance: ModuleInstance, diagnostics: Diagnostics) => void): boolean {
    if (hasRules(node)) this.checks.open(node);
    let succeeded = true;
    for (const instance of this.instancesOf(node.place)) {
      if (this.run.reporter.overLimit) return false;
      const name = node.kind === 'validation' ? `var.${node.variable.name}` : node.name;
      if (!this.run.reporter.attempt(instance.prefix + name, (diagnostics) => step(instance, diagnostics)))
        succeeded = false;
    }
    return succeeded;
  }

  /** While validating, one member with an unknown key stands for all. Throws for a mistake. */
  members(repetition: Repetition | undefined, scope: Scope, diagnostics: Diagnostics): readonly Member[] | undefined {
    const members = membersOf(repetition, scope, diagnostics);
    if (!repetition) return members;
    if ((this.instanceCount += members?.length ?? 0) > MOST_INSTANCES) {
      const detail = `count and for_each make more than ${MOST_INSTANCES} instances in all, which is the limit.`;
      throw failure('too-many-instances', 'Too many instances', detail, repetition.expression.range);
    }
    if (this.settings.phase === 'validate') {
      const keyValue = unknownValue(repetition.kind === 'count' ? numberType : stringType);
      return [{ key: undefined, keyValue, each: unknownValue(dynamicType) }];
    }
    if (!members && !this.settings.partial) throw unknownRepetition(repetition);
    return members;
  }

  /** Gives a resource or module call its instances. Where those are not known, neither is its value. */
  expand(
    { name }: Node,
    repetition: Repetition | undefined,
    type: Type,
    instance: ModuleInstance,
    diagnostics: Diagnostics,
  ): Expansion {
    const members = this.members(repetition, this.scope(instance), diagnostics);
    if (!members) instance.values.set(name, unknownValue());
    const expansion = new Expansion(repetition?.kind, members ?? [], type);
    instance.expansions.set(name, expansion);
    return expansion;
  }

  /** Every instance of a resource, or undefined if they could not be worked out. */
  subjects(node: ResourceNode): Subject[] | undefined {
    const subjects: Subject[] = [];
    const type = impliedType(node.schema.block);
    const expanded = this.inEachInstance(node, (instance, diagnostics) => {
      const expansion = this.expand(node, node.resource.repetition, type, instance, diagnostics);
      expansion.members.forEach((member, index) => {
        const address = instanceAddress(instance.steps, node.resource, member.key);
        if (this.settings.partial) expansion.set(index, unknownValue(type));
        subjects.push({ node, instance, member, address, expansion, index });
      });
    });
    return expanded ? subjects : undefined;
  }

  /** Evaluates all the conditions, then throws if one has failed. */
  enforce(
    node: Node,
    address: string,
    conditions: readonly Condition[],
    summary: string,
    scope: Scope,
    diagnostics: Diagnostics,
  ): void {
    const { phase, lenientConditions } = this.settings;
    const warns = node.kind === 'check' || lenientConditions === true;
    for (const condition of conditions) {
      if (phase === 'validate') {
        condition.condition.evaluate(scope, diagnostics);
        condition.errorMessage.evaluate(scope, diagnostics);
        continue;
      }
      const verdict = judge(condition, summary, warns ? 'warning' : 'error', scope, diagnostics);
      this.checks.record(node, address, verdict);
      if (verdict.status !== 'unknown' || node.kind !== 'check' || phase !== 'plan') continue;
      const detail = 'It depends on values that are known only after apply, and is checked then.';
      diagnostics.warning(
        'check-unknown',
        'Check block assertion known after apply',
        detail,
        condition.condition.range,
      );
    }
    diagnostics.throwIfFailed();
  }

  preconditions({ node, instance, member, address }: Subject, diagnostics: Diagnostics): void {
    const { preconditions } = node.resource.lifecycle;
    if (preconditions.length === 0) return;
    const scope = this.scope(instance, member);
    this.enforce(node, address.text, preconditions, 'Resource precondition failed', scope, diagnostics);
  }

  /** Publishes an instance's value, then holds it to its postconditions. */
  settle({ node, instance, member, address, expansion, index }: Subject, value: Value, diagnostics: Diagnostics): void {
    expansion.set(index, value);
    const { postconditions } = node.resource.lifecycle;
    if (postconditions.length === 0) return;
    const scope = this.scope(instance, member, ['self', value]);
    this.enforce(node, address.text, postconditions, 'Resource postcondition failed', scope, diagnostics);
  }
}
