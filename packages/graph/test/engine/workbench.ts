// Runs the engine on files in memory against a made-up cloud, which stands in for a real provider's service.
import { Diagnostics, fromNative, isDiagnosticsError, stringType, toNative, type Diagnostic } from '@clusterkit/hcl';
import {
  apply,
  loadTerraform,
  memoryStore,
  objectKey,
  parseInstanceAddress,
  parseSelector,
  plan,
  type EngineEvent,
  type PlanOptions,
  type Provisioners,
  type StateStore,
} from '../../src/internal.ts';
import {
  computed,
  defineDataSource,
  defineEphemeral,
  defineProvider,
  defineResource,
  optional,
  required,
  shape,
} from '../../src/provider/index.ts';

export class Cloud {
  readonly servers = new Map<string, { size: string | null }>();
  /** Such as `create a` and `delete a`, by the server's name. */
  readonly log: string[] = [];
  /** Entries of `log` that fail. */
  readonly failing = new Set<string>();
  /** Runs before each entry of `log` takes effect. */
  before: (entry: string) => void | Promise<void> = () => {};
  private serial = 0;

  async do(entry: string, endpoint?: string | null) {
    await this.before(entry);
    if (this.failing.has(entry)) throw new Error(`cannot ${entry}`);
    this.log.push(endpoint ? `${entry} at ${endpoint}` : entry);
  }

  readonly provider = defineProvider({
    schema: { endpoint: optional(shape.string) },
    configure: ({ endpoint }) => endpoint,
    resources: {
      cloud_server: defineResource({
        schema: {
          name: required(shape.string, { replace: true }),
          image: optional(shape.string, { replace: true }),
          size: optional(shape.string),
          tags: optional(shape.map(shape.string)),
          password_wo: optional(shape.string, { writeOnly: true }),
          id: computed(shape.string),
          ip: computed(shape.string),
        },
        create: async ({ name, size, password_wo }, { client }: { client: string | null }) => {
          await this.do(`create ${name}${password_wo ? ` with ${password_wo}` : ''}`, client);
          const id = `${name}-${++this.serial}`;
          this.servers.set(id, { size });
          return { id, ip: `ip-of-${name}` };
        },
        read: ({ id }) => this.servers.get(id) ?? null,
        update: async ({ name, size }, { id }, { client }) => {
          await this.do(`update ${name}`, client);
          this.servers.set(id, { size });
        },
        delete: async ({ name, id }, { client }) => {
          await this.do(`delete ${name}`, client);
          this.servers.delete(id);
        },
        import: (id) => ({ id, name: id.split('-')[0], ip: 'imported' }),
      }),
      cloud_note: defineResource({
        residence: 'state',
        schema: { text: optional(shape.string, { replace: true }) },
        create: () => ({}),
      }),
    },
    dataSources: {
      cloud_lookup: defineDataSource({
        schema: { name: required(shape.string), total: computed(shape.number) },
        read: async ({ name }) => {
          await this.do(`read ${name}`);
          return { total: this.servers.size };
        },
      }),
    },
    ephemerals: {
      cloud_token: defineEphemeral({
        schema: { name: required(shape.string), value: computed(shape.string) },
        open: async ({ name }) => {
          await this.do(`open ${name}`);
          return { value: `token-${name}` };
        },
        close: ({ name }) => this.do(`close ${name}`),
      }),
    },
  });

  /** The provisioner `log`, which writes its `text` and the suppliers of its host to the log. */
  readonly provisioners = (): Provisioners => {
    const block = (name: string) => ({
      attributes: new Map([[name, { type: stringType, required: true }]]),
      blocks: new Map(),
    });
    return {
      connectionSchema: block('host'),
      types: new Map([
        [
          'log',
          {
            schema: block('text'),
            needsConnection: false,
            validate() {},
            run: async (request) => {
              const { text } = toNative(request.config) as { text: string };
              const host = (toNative(request.connection) as { host: string } | null)?.host;
              request.output(text);
              await this.do(host ? `${text} via [${request.suppliersOf(host).join()}]` : text);
            },
          },
        ],
      ]),
      machineDeleted: async (machine) => {
        if (machine.holds('ip-of-vm')) this.log.push(`forget key of ${machine.address}`);
      },
      close: async () => {},
    };
  };
}

export interface Settings extends Pick<PlanOptions, 'mode' | 'refresh' | 'parallelism' | 'signal'> {
  variables?: Record<string, unknown>;
  targets?: string[];
  excludes?: string[];
  replace?: string[];
}

export class Workbench {
  readonly cloud = new Cloud();
  readonly events: EngineEvent[] = [];
  store: StateStore = memoryStore();
  files: Record<string, string> = {};

  constructor(main = '', others: Record<string, string> = {}) {
    this.write(main, others);
  }

  write(main: string, others: Record<string, string> = {}) {
    this.files = { ...this.files, 'main.tf': main, ...others };
    return this;
  }

  async options({ variables = {}, targets, excludes, replace, ...rest }: Settings = {}): Promise<PlanOptions> {
    return {
      configuration: await loadTerraform({ directory: '/project', files: new Map(Object.entries(this.files)) }),
      providers: new Map([['hashicorp/cloud', this.cloud.provider]]),
      provisioners: this.cloud.provisioners,
      store: this.store,
      variables: new Map(Object.entries(variables).map(([name, value]) => [name, { value: fromNative(value) }])),
      targets: targets?.map((text) => parseSelector(text)),
      excludes: excludes?.map((text) => parseSelector(text)),
      replace: replace?.map((text) => parseInstanceAddress(text)),
      onEvent: (event) => this.events.push(event),
      ...rest,
    };
  }

  async plan(settings?: Settings) {
    return plan(await this.options(settings));
  }

  /** The planned actions other than `no-op`. */
  async actions(settings?: Settings) {
    const { changes } = await this.plan(settings);
    return Object.fromEntries(
      changes.filter(({ action }) => action !== 'no-op').map((each) => [objectKey(each), each.action]),
    );
  }

  /** Gives what the cloud logged during the apply. */
  async apply(settings?: Settings) {
    const options = await this.options(settings);
    const planned = await plan(options);
    this.cloud.log.length = 0;
    await apply(planned, options);
    return [...this.cloud.log];
  }

  async state() {
    return this.store.load(new Diagnostics());
  }

  async addresses() {
    const { objects } = await this.state();
    return [...objects.values()]
      .map(({ address, deposed, tainted }) => address.text + (deposed ? ' deposed' : '') + (tainted ? ' tainted' : ''))
      .sort();
  }

  async outputs() {
    return Object.fromEntries([...(await this.state()).outputs].map(([name, { value }]) => [name, toNative(value)]));
  }

  warnings() {
    return this.events.flatMap((event) => (event.type === 'warning' ? [event.diagnostic.code] : []));
  }
}

export async function errorsOf(work: Promise<unknown>): Promise<readonly Diagnostic[]> {
  const error: unknown = await work.then(
    () => new Error('It succeeded.'),
    (reason: unknown) => reason,
  );
  if (!isDiagnosticsError(error)) throw error;
  return error.diagnostics;
}

export const codesOf = async (work: Promise<unknown>) => (await errorsOf(work)).map(({ code }) => code);

/** A server named after its block. */
export const server = (name: string, ...lines: string[]) =>
  `resource "cloud_server" "${name}" {\n${lines.some((line) => line.startsWith('name')) ? '' : `name = "${name}"\n`}${lines.join('\n')}\n}\n`;
