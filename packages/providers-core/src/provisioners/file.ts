import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import {
  userPath,
  type Call,
  type Content,
  type Host,
  type Provisioner,
  type Surroundings,
} from '@clusterkit/graph/internal/provider';
import { stringType } from '@clusterkit/hcl';
import type { Value } from '@clusterkit/hcl';
import { quotePath } from '../hosts/shell.ts';
import { errorCode } from '../system-error.ts';
import { Arguments, flatSchema } from './arguments.ts';
import type { Connector } from './connection.ts';
import { relayingLines } from './lines.ts';

/** Leaves a few of a connection's channels to other resources. */
const FILES_AT_ONCE = 8;

/** What to copy, by path below the source. The source itself has the empty path. */
interface Tree {
  readonly folders: string[];
  readonly files: { readonly path: string; readonly content: Content }[];
}

function check(config: Value, call: Call): Arguments {
  const args = new Arguments(config, call);
  args.requireOneOf(['source', 'content']);
  if (!args.has('destination') || args.string('destination') === '') args.refuse('destination', 'It cannot be empty.');
  if (args.string('source') === '') args.refuse('source', 'It cannot be empty.');
  return args;
}

/** Follows links, as OpenTofu does. */
async function gather(root: string, path: string, ancestors: readonly string[], tree: Tree): Promise<Tree> {
  const source = join(root, path);
  const found = await stat(source);
  const identity = `${found.dev}:${found.ino}`;
  if (found.isFile()) {
    tree.files.push({ path, content: { size: found.size, open: () => createReadStream(source) } });
  } else if (!found.isDirectory() || ancestors.includes(identity)) {
    throw new Error(`${source} is ${found.isDirectory() ? 'a link to a folder above it' : 'not a file or a folder'}`);
  } else {
    tree.folders.push(path);
    for (const name of await readdir(source))
      await gather(root, posix.join(path, name), [...ancestors, identity], tree);
  }
  return tree;
}

async function readSource(args: Arguments, surroundings: Surroundings): Promise<Tree | undefined> {
  const source = args.string('source');
  if (source === undefined) return { folders: [], files: [{ path: '', content: args.string('content') ?? '' }] };
  try {
    return await gather(userPath(source, surroundings), '', [], { folders: [], files: [] });
  } catch (error) {
    const reason =
      errorCode(error) === 'ENOENT' ? 'it, or a link inside it, leads to nothing' : (error as Error).message;
    args.refuse('source', `"${source}" cannot be copied: ${reason}.`);
    return undefined;
  }
}

/** Where the source itself lands, by the rules of scp as OpenTofu drives it. */
async function placeOf(args: Arguments, tree: Tree, host: Host, signal: AbortSignal): Promise<string> {
  const source = args.string('source') ?? '';
  const destination = args.string('destination') ?? '';
  if (tree.folders.length === 0) {
    return destination.endsWith('/') ? posix.join(destination, posix.basename(destination)) : destination;
  }
  const intoFolder = !source.endsWith('/') && (await host.stat(destination, { signal }))?.kind === 'directory';
  return intoFolder ? posix.join(destination, basename(source)) : destination;
}

async function copy(
  tree: Tree,
  place: string,
  send: (command: string, input: Content) => Promise<void>,
): Promise<void> {
  const word = (path: string): string => quotePath(path === '' ? place : `${place}/${path}`);
  if (tree.folders.length > 0) {
    await send('sh -e', tree.folders.map((path) => `[ -d ${word(path)} ] || mkdir ${word(path)}\n`).join(''));
  }
  const files = tree.files.values();
  const failures: unknown[] = [];
  const sender = async (): Promise<void> => {
    for (const { path, content } of files) {
      // In place, so that a file which exists keeps its owner and mode.
      if (failures.length === 0) await send(`cat >${word(path)}`, content).catch((error) => failures.push(error));
    }
  };
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, sender));
  if (failures.length > 0) throw failures[0];
}

export function fileProvisioner(connect: Connector, surroundings: Surroundings): Provisioner {
  return {
    schema: flatSchema({ content: stringType, destination: stringType, source: stringType }, 'destination'),
    needsConnection: true,
    validate: (config, call) => void check(config, call),

    async run(request, call) {
      const { signal } = call;
      const args = check(request.config, call);
      const tree = args.sound && (await readSource(args, surroundings));
      const host = tree && (await connect(request, call));
      if (!host) return;
      await copy(tree, await placeOf(args, tree, host, signal), async (command, input) => {
        const status = await relayingLines(
          (line) => request.output(line),
          (onOutput) => host.run(`umask go-w; ${command}`, { input, signal, onOutput }),
        );
        if (status === 0) return;
        throw new Error(
          `Copying to ${host.name} ended with exit status ${status}. Check that the destination's folder exists, ` +
            `that the user may write there, and that the destination of a file is not a folder.`,
        );
      });
    },
  };
}
