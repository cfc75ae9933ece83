import { configurationJson, configurationYaml, expandDeployment } from '@clusterkit/compat/deployment-manager';
import { stringifyJson } from '@clusterkit/hcl';
import type { Command } from '../command.ts';
import { deploymentFlags, expandOptions } from '../front-ends/deployment-flags.ts';

/** Only Google knows these, and `render` asks it nothing. */
const placeholders = { 'project-number': 'UNKNOWN-PROJECT-NUMBER', username: 'UNKNOWN-USERNAME' };

export const command: Command = {
  arguments: 'FILE',
  example: 'clusterkit render cluster.yaml -deployment=demo -project=my-project',
  flags: { ...deploymentFlags, json: { help: 'Print JSON in place of YAML.' } },
  async run(invocation) {
    const { args, flags, ui } = invocation;
    const options = expandOptions(invocation, args[0]!);
    const deployment = await expandDeployment({
      ...options,
      projectNumber: options.projectNumber ?? placeholders['project-number'],
      username: options.username ?? placeholders.username,
    });
    const text = flags.on('json')
      ? `${stringifyJson(configurationJson(deployment), '  ')}\n`
      : configurationYaml(deployment);
    for (const [flag, placeholder] of Object.entries(placeholders)) {
      if (!text.includes(placeholder)) continue;
      const detail = `A template uses a value that only Google knows. Give it with -${flag}.`;
      ui.report({ severity: 'warning', code: 'placeholder', summary: `${placeholder} is a placeholder`, detail });
    }
    ui.write(text);
  },
};
