import { didYouMean, failure, type Diagnostics } from '@clusterkit/hcl/internal';
import type { Module, ModuleCall, ProvisionerConfig, Resource } from '../../module.ts';
import type { Provisioners } from '../../provider/provisioner.ts';
import { bindBody } from '../../schema/index.ts';
import type { ProviderPool } from '../providers/pool.ts';
import { completionName, validationName } from './nodes.ts';
import type { BoundProvisioner, CallNode, Node, NodeList, Place } from './nodes.ts';
import type { ProviderRoutes } from './provider-routes.ts';

const MOST_MODULE_CALLS = 50_000;

export interface Declaring {
  readonly list: NodeList;
  readonly pool: ProviderPool;
  readonly routes: ProviderRoutes;
  readonly diagnostics: Diagnostics;
  readonly standalone: boolean;
  provisioners(): Promise<Provisioners | undefined>;
}

/** Makes a node for every declaration. Returns the places, each after its parent. */
export async function declareTree(root: Module, context: Declaring): Promise<Place[]> {
  const places = [newPlace(root, undefined)];
  for (const place of places) {
    await context.routes.declareAll(place);
    if (context.standalone && !place.caller) await context.routes.declareExpected(place);
    declareValues(place, context.list);
    for (const [name, resource] of place.module.resources) await declareResource(place, name, resource, context);
    for (const call of place.module.calls.values()) {
      // A misspelt alias is a mistake even where no resource uses it.
      for (const { inParent } of call.providers) {
        if (inParent.alias !== undefined) await context.routes.route(place, inParent);
      }
      if (places.push(declareCall(place, call, context.list)) <= MOST_MODULE_CALLS) continue;
      const detail = `The modules call one another more than ${MOST_MODULE_CALLS} times in all, which is the limit.`;
      throw failure('too-many-modules', 'Too many module calls', detail, call.range);
    }
  }
  return places;
}

function newPlace(module: Module, caller: CallNode | undefined): Place {
  return {
    module,
    path: caller ? [...caller.place.path, caller.call.name] : [],
    prefix: caller ? `${caller.text}.` : '',
    caller,
    nodes: new Map(),
    functionProviders: new Map(),
  };
}

function declareValues(place: Place, list: NodeList): void {
  const { variables, locals, outputs, checks, imports } = place.module;
  for (const variable of variables.values()) {
    const { name, range } = variable;
    const value = list.add<Node>(place, `var.${name}`, range, (base) => ({ ...base, kind: 'variable', variable }));
    if (variable.validations.length === 0) continue;
    list
      .add<Node>(place, validationName(name), range, (base) => ({ ...base, kind: 'validation', variable }))
      .needs.add(value);
  }
  for (const local of locals.values()) {
    list.add<Node>(place, `local.${local.name}`, local.range, (base) => ({ ...base, kind: 'local', local }));
  }
  for (const output of outputs.values()) {
    list.add<Node>(place, `output.${output.name}`, output.range, (base) => ({ ...base, kind: 'output', output }));
  }
  for (const check of checks.values()) {
    list.add<Node>(place, `check.${check.name}`, check.range, (base) => ({ ...base, kind: 'check', check }));
  }
  imports.forEach((block, index) => {
    list.add<Node>(place, `import block ${index + 1}`, block.range, (base) => ({
      ...base,
      kind: 'import',
      import: block,
    }));
  });
}

function declareCall(place: Place, call: ModuleCall, list: NodeList): Place {
  const node = list.add<CallNode>(place, `module.${call.name}`, call.range, (base) => ({
    ...base,
    kind: 'call',
    call,
    dependsOn: new Set(),
    child: place,
  }));
  node.child = newPlace(call.module, node);
  list.add<Node>(place, completionName(call.name), call.range, (base) => ({ ...base, kind: 'completion', call: node }));
  return node.child;
}

async function declareResource(place: Place, name: string, resource: Resource, context: Declaring): Promise<void> {
  const route = await context.routes.route(place, resource.provider);
  const schema = await context.pool.schema(route.node.source, resource, resource.range);
  const body = bindBody(resource.body, schema.block, context.diagnostics);
  const provisioners = await bindProvisioners(resource.provisioners, context);
  context.list.add<Node>(place, name, resource.range, (base) => ({
    ...base,
    kind: 'resource',
    resource,
    route,
    schema,
    body,
    provisioners,
    dependsOn: new Set(),
    repetitionNeeds: new Set(),
    createBeforeDestroy: resource.lifecycle.createBeforeDestroy,
  }));
}

export async function bindProvisioners(
  configs: readonly ProvisionerConfig[],
  context: Pick<Declaring, 'diagnostics' | 'provisioners'>,
): Promise<BoundProvisioner[]> {
  if (configs.length === 0) return [];
  const { diagnostics } = context;
  const available = await context.provisioners();
  return configs.map((config) => {
    const provisioner = available?.types.get(config.type);
    if (!available || !provisioner) {
      const hint = didYouMean(config.type, [...(available?.types.keys() ?? [])]).trim();
      const detail = `This program has no provisioner named "${config.type}". ${hint}`.trim();
      throw failure('unknown-provisioner', 'Provisioner not available', detail, config.range);
    }
    if (provisioner.needsConnection && !config.connection) {
      const detail = `The ${config.type} provisioner needs a connection block, in it or in its resource.`;
      diagnostics.error('missing-connection', 'Missing connection configuration', detail, config.range);
    }
    const connection = config.connection && bindBody(config.connection, available.connectionSchema, diagnostics);
    return { config, provisioner, body: bindBody(config.body, provisioner.schema, diagnostics), connection };
  });
}
