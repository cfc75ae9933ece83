import { group, user } from './account.ts';
import { fetch } from './fetch.ts';
import { unarchive } from './unarchive.ts';
import { container } from './container.ts';
import { image, network, volume } from './docker.ts';
import { content, directory, mode, owner } from './file.ts';
import type { Kind } from './kind.ts';
import { apt, rpm } from './package.ts';
import { unitState } from './systemd.ts';
import { healthcheck, query, task, waitPort, waitQuery } from './task.ts';

export const kinds: ReadonlyMap<string, Kind> = new Map([
  ['docker.container', container],
  ['docker.image', image],
  ['docker.network', network],
  ['docker.volume', volume],
  ['file.content', content],
  ['file.directory', directory],
  ['file.fetch', fetch],
  ['file.mode', mode],
  ['file.owner', owner],
  ['healthcheck.task', healthcheck],
  ['package.apt', apt],
  ['package.rpm', rpm],
  ['systemd.unit.state', unitState],
  ['task', task],
  ['task.query', query],
  ['unarchive', unarchive],
  ['user.group', group],
  ['user.user', user],
  ['wait.port', waitPort],
  ['wait.query', waitQuery],
]);

export const REFUSED_KINDS: readonly string[] = ['filesystem', 'lvm.logicalvolume', 'lvm.volumegroup'];
