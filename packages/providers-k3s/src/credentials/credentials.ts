import type { Role } from '../spec/spec.ts';
import { authorityFileNames, type AuthorityFiles } from './authorities.ts';
import { pinnedToken, sha256 } from './tokens.ts';

export interface Credentials {
  /** Incomplete until the first server has made those that it was not given. */
  readonly files: AuthorityFiles;
  readonly serverPassword: string;
  /** Absent in an adopted cluster whose agents hold the server token. */
  readonly agentPassword?: string;
  /** Of a root that was generated for this cluster. */
  readonly rootKey?: string;
}

export function isComplete({ files }: Credentials): boolean {
  return authorityFileNames.every((name) => files.has(name));
}

export function tokenFor({ files, serverPassword, agentPassword }: Credentials, role: Role): string {
  const serverCa = files.get('server-ca.crt');
  const password = role === 'agent' ? (agentPassword ?? serverPassword) : serverPassword;
  return serverCa ? pinnedToken(password === serverPassword ? 'server' : 'agent', password, serverCa) : password;
}

/** Changes when a node of this role must restart to take the credentials up. */
export function credentialsStamp({ files, serverPassword, agentPassword }: Credentials, role: Role): string {
  const names = role === 'server' ? authorityFileNames : ['server-ca.crt', 'client-ca.crt'];
  const passwords = role === 'server' ? [serverPassword, agentPassword] : [agentPassword ?? serverPassword];
  return sha256(JSON.stringify([passwords, names.map((name) => files.get(name)?.trim())]));
}

/** JSON for data that holds `Credentials`. */
export function stringifyWithFiles(data: object): string {
  return JSON.stringify(data, (key, value: unknown) =>
    key === 'files' ? [...(value as AuthorityFiles)].sort(([a], [b]) => (a < b ? -1 : 1)) : value,
  );
}

export function parseWithFiles<T>(text: string): T {
  return JSON.parse(text, (key, value: unknown) =>
    key === 'files' ? new Map(value as [string, string][]) : value,
  ) as T;
}
