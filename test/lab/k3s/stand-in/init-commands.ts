// Stand-ins for systemctl, journalctl, rc-service and rc-update. What they do not know, they refuse.
import { mkdirSync, symlinkSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Answer, Call } from './relay.ts';
import type { Machine } from './machine.ts';

const [flag, value] = [{ type: 'boolean' }, { type: 'string' }] as const;
const serviceName = (unit = ''): string => basename(unit, '.service');

function enable({ host, services }: Machine, name: string): void {
  const link = services.linkOf(name);
  mkdirSync(host.path(dirname(link)), { recursive: true });
  // Relative, so that it leads to the same file when seen from outside the machine.
  if (!services.enabled.includes(name)) symlinkSync(relative(dirname(link), services.fileOf(name)), host.path(link));
}

async function systemctl({ machine, args, uid }: Call): Promise<Answer> {
  const options = { quiet: { ...flag, short: 'q' }, 'no-block': flag, value: flag, property: { ...value, short: 'p' } };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [verb, unit, ...more] = positionals;
  if (more.length > 0) throw new Error('The stand-in for systemctl takes one unit.');
  if (uid !== 0 && !/^(is-|show)/.test(verb)) throw new Error('Interactive authentication required.');
  const { services } = machine;
  if (verb === 'daemon-reload') return services.reload();

  const name = serviceName(unit);
  const service = services.get(name);
  const say = (text: string, status: number): Answer => ({ status, stdout: values.quiet ? '' : `${text}\n` });
  if (verb === 'is-active') return say(service.state, service.state === 'active' ? 0 : 3);
  if (verb === 'is-enabled') return services.enabled.includes(name) ? say('enabled', 0) : say('disabled', 1);
  if (verb === 'show') {
    const property = { NRestarts: service.restarts, ActiveState: service.state }[values.property];
    if (property === undefined) throw new Error(`The stand-in for systemctl has no property ${values.property}.`);
    return say(values.value ? String(property) : `${values.property}=${property}`, 0);
  }
  if (!service.definition && service.state === 'inactive')
    return { status: 5, stderr: `Unit ${name}.service not found.\n` };
  if (verb === 'enable') return enable(machine, name);
  if (verb === 'disable') return machine.remove(services.linkOf(name));
  if (verb === 'reset-failed') return void (service.restarts = 0);
  if (verb === 'stop') return service.stop();
  if (verb !== 'start' && verb !== 'restart') throw new Error(`Unknown command verb ${verb}.`);
  if (verb === 'restart') await service.stop();
  service.start();
  while (!values['no-block'] && service.state !== 'active') {
    if (service.restarts > 0 || service.state === 'inactive') throw new Error(`Job for ${name}.service failed.`);
    await sleep(10);
  }
}

function journalctl({ machine, args }: Call): Answer {
  const options = { unit: { ...value, short: 'u' }, lines: { ...value, short: 'n' }, output: { ...value, short: 'o' } };
  const { values } = parseArgs({ args, options: { ...options, 'no-pager': flag, quiet: { ...flag, short: 'q' } } });
  const { journal } = machine.services.get(serviceName(values.unit));
  return { status: 0, stdout: journal.slice(-Number(values.lines ?? 1000)).join('') };
}

async function rcService({ machine, args: [name, verb] }: Call): Promise<Answer> {
  const service = machine.services.get(name);
  if (!service.definition) throw new Error(` * rc-service: service \`${name}' does not exist`);
  const isUp = service.state !== 'inactive';
  if (verb === 'status') return { status: isUp ? 0 : 3, stdout: ` * status: ${isUp ? 'started' : 'stopped'}\n` };
  if (!['start', 'stop', 'restart'].includes(verb)) throw new Error(` * ${name}: unknown function \`${verb}'`);
  if (verb !== 'start') await service.stop();
  if (verb !== 'stop') service.start();
}

function rcUpdate({ machine, args: [verb, name, runlevel] }: Call): Answer {
  const { services } = machine;
  if (runlevel !== 'default') throw new Error(` * rc-update: \`${runlevel}' is not a valid runlevel`);
  if (verb === 'add' && services.installed.includes(name)) return enable(machine, name);
  if (verb.startsWith('del') && services.enabled.includes(name)) return machine.remove(services.linkOf(name));
  throw new Error(` * rc-update: cannot ${verb} service \`${name}'`);
}

export const initCommands = { systemctl, journalctl, 'rc-service': rcService, 'rc-update': rcUpdate };
