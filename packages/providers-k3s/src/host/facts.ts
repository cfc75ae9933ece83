// Everything that plan and apply need to know of a host, in one command.
import { authorityFileNames } from '../credentials/authorities.ts';
import { parseWithFiles, type Credentials } from '../credentials/credentials.ts';
import { passwordOf } from '../credentials/tokens.ts';
import type { Role } from '../spec/spec.ts';
import {
  CONFIG_FILE,
  configDigest,
  JOIN_FILE,
  MARK_FILE,
  PLUGIN_LISTS,
  REGISTRIES_FILE,
  settingFiles,
  workDirectory,
} from './layout.ts';
import type { Mark, Place } from './layout.ts';
import { serviceNames, serviceOf, type InitSystem } from './service.ts';

/** A rotation that has begun. It is kept on a server, so that no crash can lose the new secrets. */
export interface Rotation {
  readonly credentials: Credentials;
  readonly force: boolean;
  /** Whether the datastore has taken the new credentials. */
  readonly stored: boolean;
}

export interface Facts {
  readonly machine: string;
  readonly init: InitSystem | undefined;
  readonly missingPrograms: readonly string[];
  /** How far the host's clock is ahead of ours. */
  readonly clockOffsetMs: number;
  readonly freeBytes: number | undefined;
  readonly cloudSetupEnabled: boolean;
  /** Of the binary, which need not be the one that runs. */
  readonly version: string | undefined;
  /** The roles that have a service. */
  readonly services: readonly Role[];
  readonly active: boolean;
  readonly enabled: boolean;
  readonly unitText: string | undefined;
  readonly configDigest: string;
  readonly joinText: string | undefined;
  readonly mark: Mark | undefined;
  readonly images: readonly string[];
  /** Those of `PLUGIN_LISTS` whose files are all as listed. */
  readonly intactPlugins: readonly string[];
  readonly hasRegistries: boolean;
  readonly database: 'etcd' | 'sqlite' | undefined;
  readonly credentials: Credentials | undefined;
  readonly rotation: Rotation | undefined;
  /** The config.yaml files, in k3s's order, and the service's environment. Read only on a host without a mark. */
  readonly foreign: { readonly configs: readonly string[]; readonly env: string };
}

export function rotationFile(place: Place): string {
  return `${workDirectory(place)}/rotation.json`;
}

export function surveyScript(place: Place, binary: string): string {
  const [data, unit] = [place.dataDirectory, serviceNames[place.role]];
  const serviceFacts = (init: InitSystem): string => {
    const service = serviceOf(init, place.role, binary);
    return `say init ${init}
${(['server', 'agent'] as const).map((role) => `[ -e ${serviceOf(init, role, binary).unitPath} ] && say service ${role}`).join('\n')}
if [ -e ${service.unitPath} ]; then
  show unit ${service.unitPath}
  ${service.isActive} >/dev/null 2>&1 && say active yes
  ${service.isEnabled} >/dev/null 2>&1 && say enabled yes
fi
env=${service.envPath}`;
  };
  const secrets = ['token', 'agent-token', ...authorityFileNames.map((name) => `tls/${name}`)];
  return `set +e
say() { printf '@%s %s\\n' "$1" "$2"; }
show() { [ -f "$2" ] && printf '@%s ' "$1" && base64 <"$2" | tr -d '\\n' && echo; }
say machine "$(uname -m)"
say clock "$(date +%s)"
for program in sha256sum flock curl wget; do command -v $program >/dev/null || say missing $program; done
folder=${data}; while [ ! -d "$folder/" ]; do folder=\${folder%/*}; done
say disk "$(df -Pk "$folder/" 2>/dev/null | tail -n 1)"
[ -x ${binary} ] && say version "$(${binary} --version 2>/dev/null </dev/null | head -n 1)"
env=
if [ -x /sbin/openrc-run ]; then
${serviceFacts('openrc')}
elif command -v systemctl >/dev/null; then
${serviceFacts('systemd')}
for link in /etc/systemd/system/*/nm-cloud-setup.service; do [ -h "$link" ] && say cloud-setup yes; done
fi
for file in ${settingFiles.join(' ')} "$env"; do say sum "$([ -f "$file" ] && sha256sum <"$file")"; done
for file in ${data}/agent/images/*; do [ -f "$file" ] && say image "$file"; done
for file in ${PLUGIN_LISTS}; do sha256sum -c "$file" >/dev/null 2>&1 && say plugins "$file"; done
[ -s ${REGISTRIES_FILE} ] && say registries yes
show join ${JOIN_FILE}
show mark ${MARK_FILE} || {
  for file in /etc/default/${unit} /etc/sysconfig/${unit} "$env"; do show env "$file"; done
  for file in ${CONFIG_FILE} ${CONFIG_FILE}.d/*; do case $file in *.yaml | *.yml) show config "$file" ;; esac; done
}
[ -d ${data}/server/db/etcd/member/wal ] && say database etcd
[ -f ${data}/server/db/state.db ] && say database sqlite
${place.role === 'server' ? `for file in ${secrets.join(' ')}; do show $file ${data}/server/$file; done` : ''}
show rotation ${rotationFile(place)}
true`;
}

function credentialsOf(file: (key: string) => string | undefined): Credentials | undefined {
  const [token, agentToken] = [file('token'), file('agent-token')];
  if (!token) return undefined;
  const files = new Map<string, string>();
  for (const name of authorityFileNames) {
    const text = file(`tls/${name}`);
    if (text) files.set(name, text);
  }
  const [serverPassword, agentPassword] = [passwordOf(token), passwordOf(agentToken || token)];
  return { files, serverPassword, agentPassword: agentPassword === serverPassword ? undefined : agentPassword };
}

export function parseFacts(output: string): Facts {
  const lines = new Map<string, string[]>();
  for (const [, key = '', value = ''] of output.matchAll(/^@(\S+) (.*)$/gm))
    lines.set(key, [...(lines.get(key) ?? []), value]);
  const all = (key: string): string[] => lines.get(key) ?? [];
  const files = (key: string): string[] => all(key).map((text) => Buffer.from(text, 'base64').toString());
  const file = (key: string): string | undefined => files(key)[0];
  const json = <T>(key: string): T | undefined => {
    const text = file(key);
    try {
      return text === undefined ? undefined : parseWithFiles<T>(text);
    } catch {
      throw new Error(`Its ${key} file is damaged. Restore it, or delete it and set adopt = true.`);
    }
  };
  const [machine] = all('machine');
  if (machine === undefined) throw new Error(`It did not run the survey. It said: ${output.trim().slice(0, 200)}`);
  const freeBytes = Number(all('disk')[0]?.split(/\s+/)[3]) * 1024;
  return {
    machine,
    init: all('init')[0] as InitSystem | undefined,
    missingPrograms: all('missing'),
    clockOffsetMs: Number(all('clock')[0]) * 1000 - Date.now(),
    freeBytes: Number.isNaN(freeBytes) ? undefined : freeBytes,
    cloudSetupEnabled: lines.has('cloud-setup'),
    version: /^k3s\S* version (\S+)/.exec(all('version')[0] ?? '')?.[1],
    services: all('service') as Role[],
    active: lines.has('active'),
    enabled: lines.has('enabled'),
    unitText: file('unit'),
    configDigest: configDigest(all('sum').map((line) => line.slice(0, 64))),
    joinText: file('join'),
    mark: json<Mark>('mark'),
    images: all('image'),
    intactPlugins: all('plugins'),
    hasRegistries: lines.has('registries'),
    database: all('database')[0] as Facts['database'],
    credentials: credentialsOf(file),
    rotation: json<Rotation>('rotation'),
    foreign: { configs: files('config'), env: files('env').join('\n') },
  };
}
