export { streamed } from './content.ts';
export { KnownHosts } from './known-hosts.ts';
export { localHost } from './local-host.ts';
export { quoteShell } from './shell.ts';
export type { SshCommandOptions, SshHost } from './ssh-host.ts';
export { SshPool } from './ssh-pool.ts';
export { endpointText } from './target.ts';
export type { Agent, Endpoint, HttpProxy, Login, SshTarget } from './target.ts';
