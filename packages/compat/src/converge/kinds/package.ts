import { required, shape } from '@clusterkit/graph/provider';
import { defineKind, nonEmpty, presence, stateOf, type Kind } from './kind.ts';
import { commandOf, type Machine } from './machine.ts';

interface PackageTool {
  isInstalled(name: string, machine: Machine): Promise<boolean>;
  readonly install: string;
  readonly remove: string;
}

/** Converge hands the name to a shell, so it may list several packages. */
const namesIn = (text: string): string[] => text.trim().split(/\s+/);

const names = shape.checked(nonEmpty, (text) =>
  namesIn(text).some((name) => name.startsWith('-')) ? 'must name packages, and no options' : undefined,
);

/** Status 1 means "not installed". Any other failure, such as a machine without the tool, is an error. */
function ask(machine: Machine, name: string, command: string): Promise<string> {
  return machine.must(`look up the package ${name}`, `answer=$(${command}) && echo "$answer" || [ $? -eq 1 ]`);
}

function packageKind(tool: PackageTool): Kind {
  return defineKind({
    schema: { name: required(names), state: presence },
    async check({ name, state }, machine) {
      const differences: [string, [string, string]][] = [];
      for (const each of namesIn(name))
        differences.push([each, [stateOf(await tool.isInstalled(each, machine)), state]]);
      return { differences: Object.fromEntries(differences) };
    },
    async mend({ name, state }, machine, found) {
      const [purpose, command] = state === 'present' ? ['install', tool.install] : ['remove', tool.remove];
      // Both tools tell much of what went wrong on standard output.
      await machine.must(`${purpose} ${name}`, `${command} ${commandOf([...found.keys()])} >&2`);
    },
  });
}

export const apt: Kind = packageKind({
  async isInstalled(name, machine) {
    const [, bare = name, version] = /^([^=/]+)(?:=(.+))?/.exec(name) ?? [];
    const answer = await ask(machine, name, commandOf('dpkg-query', '-W', '-f', '${Status} ${Version}\\n', bare));
    return Array.from(answer.matchAll(/^\w+ ok installed (.*)$/gm)).some(([, found]) => found === (version ?? found));
  },
  install: 'DEBIAN_FRONTEND=noninteractive apt-get install -y',
  remove: 'DEBIAN_FRONTEND=noninteractive apt-get purge -y',
});

export const rpm: Kind = packageKind({
  isInstalled: async (name, machine) => (await ask(machine, name, commandOf('rpm', '-q', name))) !== '',
  install: 'yum install -y',
  remove: 'yum remove -y',
});
