import type { GoogleClient, Mutation } from '../client/client.ts';
import { GoogleApiError } from '../client/error.ts';
import { textAt, type ApiObject, type ApiRequest } from '../client/request.ts';
import type { Settings } from '../settings.ts';
import { durationOf } from './checking.ts';
import type { Attributes } from './data.ts';
import { differsAt } from './difference.ts';
import { readLabels } from './labels.ts';
import { flatten } from './mapping.ts';
import { fill, fillPath, placeOf } from './place.ts';
import type { ResourceType } from './slot.ts';

export interface Session {
  readonly client: GoogleClient;
  readonly settings: Settings;
  typeNamed(name: string): ResourceType;
}

export interface Task {
  readonly type: ResourceType;
  readonly action: 'create' | 'read' | 'update' | 'delete';
  readonly signal: AbortSignal;
  /** What the object is to be, with null for what is not known. */
  readonly attributes: Attributes;
  /** What it is now, during an update. */
  readonly prior?: Attributes;
  /** Added to each request that changes something. */
  readonly tracking?: Partial<Mutation>;
}

/** One action on one object: what a table's own code gets. Requests go to the object's path unless they name another. */
export class Work {
  readonly client: GoogleClient;
  readonly settings: Settings;
  readonly type: ResourceType;
  readonly signal: AbortSignal;
  readonly attributes: Attributes;
  readonly prior: Attributes;
  readonly #session: Session;
  readonly #task: Task;
  #deadline: number | undefined;

  constructor(session: Session, task: Task) {
    this.client = session.client;
    this.settings = session.settings;
    this.type = task.type;
    this.signal = task.signal;
    this.attributes = task.attributes;
    this.prior = task.prior ?? {};
    this.#session = session;
    this.#task = task;
  }

  get action(): Task['action'] {
    return this.#task.action;
  }

  /** The clock starts at the first request, so that time in a queue does not count. */
  get deadline(): number {
    return (this.#deadline ??= this.client.clock.now() + this.#timeout());
  }

  #timeout(): number {
    return durationOf(this.text(`timeouts.${this.action}`)) ?? (this.type.table.minutes ?? 20) * 60_000;
  }

  /** More work under the same deadline, perhaps on an object of another type. */
  with(task: Partial<Omit<Task, 'type'>>, typeName?: string): Work {
    const work = new Work(this.#session, {
      ...this.#task,
      ...task,
      type: typeName ? this.#session.typeNamed(typeName) : this.type,
    });
    work.#deadline = this.deadline;
    return work;
  }

  text(path: string): string {
    return textAt(this.attributes, path);
  }

  path(template: string = this.type.table.path): string {
    return fillPath(template, this);
  }

  changed(...names: readonly string[]): boolean {
    return names.some((name) => differsAt(this.type.slots, name, this.prior, this.attributes));
  }

  request(request: Partial<ApiRequest> = {}): ApiRequest {
    const { service = this.type.table.service, path = this.path() } = request;
    const location = service === 'container_attached' ? placeOf(this, 'location') : undefined;
    return { signal: this.signal, deadline: this.deadline, location, ...request, service, path };
  }

  get(request?: Partial<ApiRequest>): Promise<ApiObject> {
    return this.client.request(this.request(request));
  }

  find(request?: Partial<ApiRequest>): Promise<ApiObject | undefined> {
    return this.client.find(this.request(request));
  }

  list(request: Partial<ApiRequest>, member?: string): Promise<ApiObject[]> {
    return this.client.list(this.request(request), member);
  }

  /** A POST by default. Waits for the operation. */
  change(request: Partial<ApiRequest>): Promise<ApiObject> {
    const { tracking } = this.#task;
    return this.client.mutate({
      ...tracking,
      ...this.request(request),
      query: { ...tracking?.query, ...request.query },
    });
  }

  /** A POST to a verb of the object, such as `/stop`. */
  call(verb: string, request: Partial<ApiRequest> = {}): Promise<ApiObject> {
    return this.change({ path: this.path() + verb, ...request });
  }

  fetch(): Promise<ApiObject | undefined> {
    return this.type.table.fetch ? this.type.table.fetch(this) : this.find();
  }

  /** Asks until there is an answer, or the deadline passes. */
  async until<T>(awaited: string, ask: (attempt: number) => Promise<T | undefined>): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      const answer = await ask(attempt);
      if (answer !== undefined) return answer;
      if (this.client.clock.now() >= this.deadline) {
        const remedy = 'Run the command again to go on waiting, or raise the timeouts block.';
        throw new GoogleApiError('timeout', `The time ran out while waiting for ${awaited}. ${remedy}`);
      }
      await this.client.pause(attempt, this.signal);
    }
  }

  /** The attributes of the object that the API describes. */
  attributesOf(json: ApiObject): Attributes {
    const { table, slots } = this.type;
    const found = flatten(slots, json, this, this.attributes);
    const attributes = { ...found, ...readLabels(table, found, this.attributes) };
    const { id = table.path } = table;
    return {
      ...attributes,
      id: typeof id === 'string' ? fill(id, { settings: this.settings, attributes }) : id(attributes),
    };
  }

  /** Runs an action when no other change in the table's queue is running. */
  queued<T>(action: () => Promise<T>): Promise<T> {
    const { queue } = this.type.table;
    return queue ? this.client.exclusive(fill(queue, this), action) : action();
  }
}
