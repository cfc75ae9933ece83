import { loadConverge } from '@clusterkit/compat/converge';
import { fromNative, isJsonError, isJsonObject, parseJson, stringValue, type Value } from '@clusterkit/hcl/internal';
import { localHost } from '@clusterkit/providers-core/hosts';
import type { Invocation } from '../command.ts';
import { usageError } from '../flags.ts';
import type { Project } from '../project.ts';
import { openSshHosts } from '../providers/ssh-access.ts';
import type { Purpose } from './table.ts';

/** No message quotes a value, which may be a secret. */
function paramsIn(flag: string, text: string): [string, Value][] {
  if (flag === 'p') {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (name === undefined) throw usageError('Invalid value for -p', 'Write -p KEY=VALUE.');
    return [[name, stringValue(value!)]];
  }
  try {
    const json = parseJson(text);
    if (isJsonObject(json)) return Object.entries(json).map(([name, member]) => [name, fromNative(member)]);
  } catch (error) {
    if (!isJsonError(error)) throw error;
  }
  throw usageError('Invalid value for -paramsJSON', 'Give a JSON object, such as {"version": "1.2"}.');
}

function givenParams({ flags }: Invocation): Map<string, Value> {
  const params = new Map<string, Value>();
  for (const [name, value] of flags.all('p', 'paramsJSON').flatMap((flag) => paramsIn(flag.name, flag.value))) {
    if (params.has(name)) throw usageError(`The param ${JSON.stringify(name)} is given twice`, 'Leave one out.');
    params.set(name, value);
  }
  return params;
}

export async function open(invocation: Invocation, file: string, purpose: Purpose): Promise<Project> {
  const { context, ui } = invocation;
  const params = givenParams(invocation);
  const ssh = openSshHosts(invocation);
  try {
    const hosts = ssh.hosts.size > 0 ? ssh.hosts : new Map([['local', localHost(context)]]);
    const { configuration, providers } = await loadConverge({
      directory: context.directory,
      file,
      params,
      hosts: purpose === 'run' ? hosts : undefined,
      env: context.env,
      signal: context.interruption(),
      onWarning: (warning) => ui.report(warning),
    });
    return {
      ...configuration,
      settings: {},
      inputs: new Map(),
      tests: [],
      providers,
      stateless: true,
      close: ssh.close,
    };
  } catch (error) {
    await ssh.close();
    throw error;
  }
}
