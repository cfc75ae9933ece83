// An expanded deployment in the engine's module form: one gcp_resource for each of its resources.
import { createHash } from 'node:crypto';
import { parseSelector, type Module, type Output, type Resource } from '@clusterkit/graph/internal';
import { Secrets, constantExpression, fromNative, isName } from '@clusterkit/hcl/internal';
import type { Attribute, Diagnostics, Expression, Json } from '@clusterkit/hcl/internal';
import { bodyOf, moduleOf, NO_LIFECYCLE, reference } from '../module-form.ts';
import type { Deployment, DeploymentResource } from './deployment.ts';
import { holdsSecret, LiveObjects } from './live-values.ts';

export const RESOURCE_TYPE = 'gcp_resource';
export const PROVIDER_SOURCE = 'clusterkit/gcp';
const LOCAL_NAME = 'gcp';

export interface LoweringOptions {
  readonly project: string;
  /** The definitions of the type providers that other deployments of the project made, as JSON, by name. */
  readonly typeProviders?: ReadonlyMap<string, string>;
  /** Addresses in the state whose objects stay, and are only forgotten, if the deployment no longer has them. */
  readonly abandoned?: readonly string[];
}

/** The name in an address. One that HCL does not allow gets a digest, so that two never become the same. */
export function labelOf(name: string): string {
  if (isName(name)) return name;
  const digest = createHash('sha256').update(name).digest('hex').slice(0, 8);
  return `${name.replace(/[^\w-]+/g, '_').replace(/^(?=[\d-])/, '_')}_${digest}`;
}

/** The name in `PROJECT/TYPE_PROVIDER:COLLECTION`. */
export function typeProviderOf({ type }: Pick<DeploymentResource, 'type'>): string | undefined {
  return /^(?!gcp-types\/)[^/]+\/([^/:]+):./.exec(type)?.[1];
}

/** When an action runs. Undefined for all other resources. */
export function runtimePolicyOf({ isAction, metadata }: DeploymentResource): Json[] | undefined {
  return isAction ? [metadata?.['runtimePolicy'] ?? ['CREATE', 'UPDATE_ON_CHANGE']].flat() : undefined;
}

class Lowering {
  readonly #options: LoweringOptions;
  readonly #names: ReadonlySet<string>;
  readonly #diagnostics: Diagnostics;
  readonly secrets: Secrets = new Secrets({ marked: 6, inside: 6 });
  readonly live: LiveObjects = new LiveObjects(
    (name, range) => reference(RESOURCE_TYPE, labelOf(name), range),
    this.secrets,
  );

  constructor({ resources, secrets = [] }: Deployment, options: LoweringOptions, diagnostics: Diagnostics) {
    for (const secret of secrets) this.secrets.addText(secret);
    this.#options = options;
    this.#names = new Set(resources.map(({ name }) => name));
    this.#diagnostics = diagnostics;
  }

  #typeProvider(resource: DeploymentResource): Expression | undefined {
    const { type, range } = resource;
    const name = typeProviderOf(resource);
    if (name === undefined) return undefined;
    if (this.#names.has(name)) return this.live.whole(name, range);
    const { project, typeProviders } = this.#options;
    const definition = type.startsWith(`${project}/`) ? typeProviders?.get(name) : undefined;
    if (definition !== undefined) return constantExpression(fromNative(definition), range);
    const detail = `The type ${type} needs the type provider ${name}. Declare it in this deployment, or first apply the one that does, from this folder and for that project.`;
    this.#diagnostics.error('unknown-type', 'Unknown type provider', detail, range);
    return undefined;
  }

  resource(resource: DeploymentResource): Resource {
    const { name, type, properties, accessControl, references, range, metadata, isAction } = resource;
    if (!isAction && metadata?.['runtimePolicy'] !== undefined) {
      const detail = `${name} is not an action, so it is changed only when its properties differ.`;
      this.#diagnostics.warning('runtime-policy', 'runtimePolicy has no effect', detail, range);
    }
    const constant = (json: Json | undefined): Expression | undefined =>
      json === undefined ? undefined : constantExpression(fromNative(json), range);
    const expressions = {
      name: constant(name),
      type: constant(type),
      project: constant(this.#options.project),
      properties: this.live.expression(properties, references, range, (path) => resource.rangeOf(path)),
      access_control: accessControl && this.live.expression(accessControl, references, range),
      runtime_policy: constant(runtimePolicyOf(resource)),
      type_provider: this.#typeProvider(resource),
    };
    const attributes = Object.entries(expressions).flatMap(([key, expression]): [string, Attribute][] =>
      expression ? [[key, { name: key, expression, nameRange: range, range }]] : [],
    );
    return {
      mode: 'managed',
      type: RESOURCE_TYPE,
      name: labelOf(name),
      provider: { localName: LOCAL_NAME, range },
      body: bodyOf(new Map(attributes), range),
      dependsOn: resource.dependsOn.map((other) => reference(RESOURCE_TYPE, labelOf(other), range)),
      lifecycle: NO_LIFECYCLE,
      provisioners: [],
      range,
    };
  }
}

/** The engine needs a provider for `PROVIDER_SOURCE`. */
export function lowerDeployment(deployment: Deployment, options: LoweringOptions, diagnostics: Diagnostics): Module {
  const lowering = new Lowering(deployment, options, diagnostics);
  const resources = new Map(
    deployment.resources.map((each) => [`${RESOURCE_TYPE}.${labelOf(each.name)}`, lowering.resource(each)]),
  );
  const outputs = deployment.outputs.map(({ name, value, references, range }): [string, Output] => {
    const expression = lowering.live.expression(value, references, range);
    const plain = { ephemeral: false, dependsOn: [], preconditions: [], range };
    const sensitive = holdsSecret(value) || lowering.secrets.mark(fromNative(value)).deepMarks !== 0;
    return [name, { ...plain, name, value: expression, sensitive }];
  });
  const range = { source: { name: 'deployment', text: '' }, start: 0, end: 0 };
  const gone = options.abandoned?.filter((address) => !resources.has(address)) ?? [];
  return moduleOf({
    resources,
    outputs: new Map(outputs),
    requiredProviders: new Map([
      [LOCAL_NAME, { source: PROVIDER_SOURCE, constraints: [], configurationAliases: [], range }],
    ]),
    removed: gone.map((address) => ({ from: parseSelector(address), destroy: false, provisioners: [], range })),
  });
}
