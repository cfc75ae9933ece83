// The two init systems, as lines of script.
import { CONFIG_DIRECTORY } from '../spec/settings.ts';
import type { Role } from '../spec/spec.ts';

export type InitSystem = 'systemd' | 'openrc';

export interface Service {
  readonly unitPath: string;
  readonly unitMode: string;
  readonly unitText: string;
  readonly envPath: string;
  readonly reload: string;
  readonly enable: string;
  readonly disable: string;
  /** Returns at once: k3s may never report that it is ready. */
  readonly start: string;
  /** Returns once k3s has stopped. Containers go on running. */
  readonly stop: string;
  readonly isActive: string;
  readonly isEnabled: string;
  /** Prints how often k3s has exited since it was started, where that is known. */
  readonly restarts: string;
  readonly log: string;
}

export const serviceNames: Readonly<Record<Role, string>> = { server: 'k3s', agent: 'k3s-agent' };

function systemd(role: Role, binary: string): Service {
  const name = serviceNames[role];
  const unitPath = `/etc/systemd/system/${name}.service`;
  return {
    unitPath,
    unitMode: '644',
    unitText: `[Unit]
Description=k3s ${role}
Wants=network-online.target
After=network-online.target

[Service]
Type=notify
EnvironmentFile=-${unitPath}.env
ExecStartPre=-/sbin/modprobe br_netfilter
ExecStartPre=-/sbin/modprobe overlay
ExecStart=${binary} ${role}
KillMode=process
Delegate=yes
LimitNOFILE=1048576
LimitNPROC=infinity
LimitCORE=infinity
TasksMax=infinity
TimeoutStartSec=0
Restart=always
RestartSec=5s

[Install]
WantedBy=multi-user.target
`,
    envPath: `${unitPath}.env`,
    reload: 'systemctl daemon-reload',
    enable: `systemctl enable ${name}`,
    disable: `systemctl disable ${name}`,
    start: `systemctl reset-failed ${name} 2>/dev/null || true\nsystemctl start --no-block ${name}`,
    stop: `if [ -e ${unitPath} ]; then systemctl stop ${name}; fi`,
    isActive: `systemctl is-active --quiet ${name}`,
    isEnabled: `systemctl is-enabled --quiet ${name}`,
    restarts: `systemctl show -p NRestarts --value ${name}`,
    log: `journalctl -u ${name} -n 30 --no-pager`,
  };
}

function openrc(role: Role, binary: string): Service {
  const name = serviceNames[role];
  const [unitPath, envPath, logPath] = [
    `/etc/init.d/${name}`,
    `${CONFIG_DIRECTORY}/${name}.env`,
    `/var/log/${name}.log`,
  ];
  return {
    unitPath,
    unitMode: '755',
    unitText: `#!/sbin/openrc-run
name=${name}
command="${binary}"
command_args="${role}"
supervisor=supervise-daemon
pidfile=/var/run/${name}.pid
output_log=${logPath}
error_log=${logPath}
respawn_delay=5
respawn_max=0

depend() {
  after network-online
  want cgroups
}

set -a
if [ -f ${envPath} ]; then . ${envPath}; fi
set +a
`,
    envPath,
    reload: `if [ -d /etc/logrotate.d ]; then echo '${logPath} {\n  missingok\n  notifempty\n  copytruncate\n}' >/etc/logrotate.d/${name}; fi`,
    enable: `rc-update add ${name} default`,
    disable: `rc-update del ${name} default`,
    start: `rc-service ${name} start </dev/null`,
    stop: `if [ -e ${unitPath} ]; then rc-service ${name} stop; fi`,
    isActive: `rc-service ${name} status`,
    isEnabled: `[ -e /etc/runlevels/default/${name} ]`,
    restarts: 'true',
    log: `tail -n 30 ${logPath}`,
  };
}

export function serviceOf(init: InitSystem, role: Role, binary: string): Service {
  return (init === 'systemd' ? systemd : openrc)(role, binary);
}

/** systemd and sh read these quotes alike. */
export function envText(env: ReadonlyMap<string, string> = new Map()): string {
  return Array.from(env, ([name, value]) => `${name}="${value.replace(/["$`\\]/g, '\\$&')}"\n`)
    .sort()
    .join('');
}
