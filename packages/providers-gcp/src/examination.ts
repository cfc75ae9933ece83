import { probed, type Finding } from '@clusterkit/graph/internal/provider';
import type { GoogleClient } from './client/client.ts';
import { isGoogleApiError } from './client/error.ts';

const WAIT_MS = 10_000;
const NO_PROJECT = 'No project is set. Run "export GOOGLE_PROJECT=ID", or set project in the provider block.';

/** Asks for the token and for each project once, however many resources use them. */
export class Examiner {
  readonly #client: GoogleClient;
  readonly #projects: Map<string, Promise<Finding>> = new Map();
  #credential: Promise<Finding> | undefined;

  constructor(client: GoogleClient) {
    this.#client = client;
  }

  /** `project` is '' where one is needed but none is set. */
  async findings(project: string | undefined, signal: AbortSignal): Promise<Finding[]> {
    const credential = await (this.#credential ??= probed('Google credential', async () => {
      await this.#client.accessToken();
      return 'It gives an access token.';
    }));
    if (project === '') return [credential, { status: 'failed', subject: 'Google project', detail: NO_PROJECT }];
    if (project === undefined || credential.status !== 'ok') return [credential];
    if (!this.#projects.has(project)) this.#projects.set(project, this.#read(project, signal));
    return [credential, await this.#projects.get(project)!];
  }

  async #read(project: string, signal: AbortSignal): Promise<Finding> {
    const subject = `Google project ${project}`;
    const path = `projects/${encodeURIComponent(project)}`;
    try {
      const deadline = this.#client.clock.now() + WAIT_MS;
      await this.#client.request({ service: 'resource_manager', path, signal, deadline });
      return { status: 'ok', subject, detail: 'Google accepts the credential, and shows the project.' };
    } catch (error) {
      // Many configurations never need the API that this asks.
      const status = isGoogleApiError(error, 'disabled') ? 'skipped' : 'failed';
      return { status, subject, detail: (error as Error).message };
    }
  }
}
