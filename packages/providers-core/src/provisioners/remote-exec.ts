import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Call, Provisioner, ProvisionRequest, Surroundings } from '@clusterkit/graph/internal/provider';
import { listType, stringType } from '@clusterkit/hcl';
import type { Value } from '@clusterkit/hcl';
import { quotePath, receivePrivately, removingAfterwards } from '../hosts/shell.ts';
import type { SshHost } from '../hosts/ssh-host.ts';
import { errorCode } from '../system-error.ts';
import { Turns } from '../waiting.ts';
import { Arguments, flatSchema } from './arguments.ts';
import type { Connector } from './connection.ts';
import { relayingLines } from './lines.ts';

const DEFAULT_SCRIPT_PATH = '/tmp/terraform_%RAND%.sh';
const CANNOT_EXECUTE = 126;

/** What a login fixes for as long as its connection lasts. */
const LOGIN_FACTS = '$(id -G "$USER" 2>&1; cat /etc/environment 2>&1)';

function check(config: Value, call: Call): Arguments {
  const args = new Arguments(config, call);
  args.requireOneOf(['inline', 'script', 'scripts']);
  return args;
}

async function collectScripts(args: Arguments, directory: string): Promise<Buffer[]> {
  const name = ['inline', 'scripts'].find((list) => args.has(list)) ?? 'script';
  const texts = name === 'script' ? [args.string(name) ?? ''] : args.strings(name);
  if (texts.includes('') || texts.length < args.items(name).length) {
    args.refuse(name, 'It cannot hold a null or an empty string. compact() removes both from a list.');
    return [];
  }
  if (name === 'inline') return [Buffer.from(texts.map((line) => `${line}\n`).join(''))];
  const scripts: Buffer[] = [];
  for (const path of texts) {
    try {
      scripts.push(await readFile(resolve(directory, path)));
    } catch (error) {
      args.refuse(name, `The script "${path}" cannot be read (${errorCode(error)}).`);
    }
  }
  return scripts;
}

/** Editors on Windows add a byte order mark and carriage returns, which a shell takes for part of the command. */
function runnable(script: Buffer): Buffer {
  let text = script.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  if (/^[^\n]*\r\n/.test(text) && !/(^|[^\r])\n/.test(text)) text = text.replaceAll('\r\n', '\n');
  return Buffer.from(text.startsWith('#!') ? text : `#!/bin/sh\n${text}`, 'latin1');
}

/** One command stores the script, runs it by its path and removes it. It prints `marker` if a new login is due. */
function scriptCommand(path: string, size: number, marker: string): string {
  const file = quotePath(path);
  const work = [
    `rm -f ${file} && ${receivePrivately(file, size)} && chmod 700 ${file} || exit ${CANNOT_EXECUTE}`,
    `login_before=${LOGIN_FACTS}`,
    file,
    'status=$?',
    `[ "$login_before" = "${LOGIN_FACTS}" ] || echo ${marker}`,
    'exit $status',
  ];
  return removingAfterwards(file, work.join('; '));
}

async function runScript(
  host: SshHost,
  path: string,
  input: Buffer,
  request: ProvisionRequest,
  call: Call,
): Promise<void> {
  const marker = randomBytes(16).toString('hex');
  const relay = (line: string): void => {
    if (line.endsWith(marker)) host.logOut();
    if (line !== marker) request.output(line.replace(marker, ''));
  };
  const command = scriptCommand(path, input.length, marker);
  const status = await relayingLines(relay, (onOutput) =>
    host.run(command, { input, terminal: true, signal: call.signal, onOutput }),
  );
  if (status === 0) return;
  const advice =
    status === CANNOT_EXECUTE
      ? ' If it could not be stored or started there, as on a noexec /tmp, set script_path in the connection block.'
      : '';
  throw new Error(`The script on ${host.name} ended with exit status ${status}.${advice}`);
}

export function remoteExec(connect: Connector, { directory }: Surroundings): Provisioner {
  /** Scripts that share a path on a host would replace and remove each other. */
  const fixedPaths = new Map<string, Turns>();
  const turnsAt = (place: string): Turns => {
    const turns = fixedPaths.get(place) ?? new Turns(1);
    fixedPaths.set(place, turns);
    return turns;
  };

  return {
    schema: flatSchema({ inline: listType(stringType), script: stringType, scripts: listType(stringType) }),
    needsConnection: true,
    validate: (config, call) => void check(config, call),

    async run(request, call) {
      const args = check(request.config, call);
      const scripts = args.sound ? await collectScripts(args, directory) : [];
      const host = args.sound && (await connect(request, call));
      if (!host) return;
      const pattern = new Arguments(request.connection, call).nonEmpty('script_path') ?? DEFAULT_SCRIPT_PATH;
      for (const script of scripts) {
        const path = pattern.replaceAll('%RAND%', randomBytes(8).readBigUInt64BE().toString());
        const run = (): Promise<void> => runScript(host, path, runnable(script), request, call);
        await (path === pattern ? turnsAt(`${host.name} ${path}`).take(call.signal, run) : run());
      }
    },
  };
}
