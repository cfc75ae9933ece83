import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { decodeText } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import type { Command } from '../../command.ts';
import { usageError } from '../../flags.ts';
import { printable } from '../../render/text.ts';
import { carryOut, orderFlags } from './orders.ts';

export const command: Command = {
  arguments: 'FILE',
  example: 'clusterkit k3s restore monday.db',
  flags: {
    'token-file': { value: 'FILE', help: "The snapshot's token. By default FILE.token, or else the cluster's own." },
    ...orderFlags,
  },
  run(invocation) {
    const { args, context, flags } = invocation;
    const snapshot = resolve(context.directory, args[0] ?? '');
    const found = statSync(snapshot);
    if (!found.isFile() || found.size === 0)
      throw usageError('Not a snapshot', `${snapshot} is empty, or is not a file.`);
    const tokenFile = flags.text('token-file') ?? (existsSync(`${snapshot}.token`) ? `${snapshot}.token` : undefined);
    const token =
      tokenFile === undefined ? undefined : decodeText(tokenFile, readBounded(resolve(context.directory, tokenFile)));
    const notice = printable(`This stops the cluster and replaces all its data with ${snapshot}.`);
    return carryOut(invocation, { restore: { snapshot, token } }, notice);
  },
};
