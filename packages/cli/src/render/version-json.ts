import { languageVersion } from '@clusterkit/graph';
import { version } from '../version.ts';

/** In a module of its own, so that the plain `version` command does not load the engine. */
export function versionJson(platform: string): string {
  const fields = { clusterkit_version: version, terraform_version: languageVersion, platform, provider_selections: {} };
  return JSON.stringify(fields, undefined, 2);
}
