import { languageVersion } from '@clusterkit/graph/internal';
import type { Command } from '../command.ts';
import { platform, version, versionText } from '../version.ts';

export const command: Command = {
  example: 'clusterkit version -json',
  flags: { json: { help: 'Print JSON. terraform_version is the OpenTofu version whose language is read.' } },
  async run({ flags, ui }) {
    const versions = { clusterkit_version: version, terraform_version: languageVersion };
    const json = JSON.stringify({ ...versions, platform: platform(), provider_selections: {} }, undefined, 2);
    ui.write(flags.on('json') ? `${json}\n` : versionText());
  },
};
