import type { Command } from '../command.ts';
import { version } from '../version.ts';

const GO_NAMES: Readonly<Record<string, string>> = { win32: 'windows', x64: 'amd64', ia32: '386' };

export const command: Command = {
  example: 'clusterkit version -json',
  flags: { json: { help: 'Print JSON. terraform_version is the OpenTofu version whose language is read.' } },
  async run({ flags, ui }) {
    const platform = [process.platform, process.arch].map((name) => GO_NAMES[name] ?? name).join('_');
    if (!flags.on('json')) return ui.line(`clusterkit v${version}\non ${platform}`);
    ui.line((await import('../render/version-json.ts')).versionJson(platform));
  },
};
