import type { Artifact } from '@clusterkit/artifacts';

export const PLUGIN_MODE = 0o755;

export interface InstalledFile {
  readonly sha256: string;
  /** Permission bits. */
  readonly mode: number;
}

/** The folder that holds the plugins, on this machine or another. */
export interface PluginFolder {
  architecture(): Promise<string>;
  /** Hashes these files, or all. Those that are absent are left out. */
  inspect(names?: readonly string[]): Promise<Map<string, InstalledFile>>;
  /** Stages every file, then renames each, so that a running plugin or a link's target is never written to. */
  place(files: ReadonlyMap<string, Artifact>): Promise<void>;
  remove(names: readonly string[]): Promise<void>;
  /** What a plugin prints for the VERSION command. Undefined when it fails. */
  askVersion(name: string): Promise<string | undefined>;
}

export const VERSION_REQUEST = '{"cniVersion":"1.0.0"}';
export const VERSION_TIMEOUT_MS = 10_000;
