import { execFile } from 'node:child_process';
import { unescape } from 'node:querystring';
import type { Environment } from '../provider/provider.ts';
import { tethered } from '../provider/tether.ts';
import type { FetchContext } from './package.ts';

const protocols = ['https:', 'http:', 'ssh:', 'git:', 'file:'];

/** Inside a git hook these are set, and would turn our commands on the user's own repository. */
const repositoryVariables = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };

function git(args: readonly string[], cwd: string, env: Environment, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = tethered(() =>
      execFile('git', args, { cwd, env: { ...env, ...repositoryVariables }, signal }, (error, _, stderr) => {
        if (!error) resolve();
        else if (error.code === 'ENOENT') reject(new Error('git is not installed, or not on the PATH'));
        else reject(new Error(`git ${args[0]} failed: ${stderr.trim().slice(-2000)}`));
      }),
    );
    child.stdin?.end();
  });
}

/** Moves a user and password from the URL into the environment, out of argument lists and of .git/config. */
function takeCredentials(url: URL, env: Environment): Environment {
  if (!url.protocol.startsWith('http') || url.username + url.password === '') return env;
  const [user, password] = [unescape(url.username), unescape(url.password)];
  if (/[\0\r\n]/.test(user + password)) throw new Error('the user or the password has a line break in it');
  url.username = url.password = '';
  const first = Number(env['GIT_CONFIG_COUNT'] ?? 0);
  const key = `credential.${url.origin}.helper`;
  return {
    ...env,
    CLUSTERKIT_GIT_USER: user,
    CLUSTERKIT_GIT_PASSWORD: password,
    GIT_CONFIG_COUNT: String(first + 2),
    // An empty value switches off the user's own helpers, which would store the password.
    [`GIT_CONFIG_KEY_${first}`]: key,
    [`GIT_CONFIG_VALUE_${first}`]: '',
    [`GIT_CONFIG_KEY_${first + 1}`]: key,
    [`GIT_CONFIG_VALUE_${first + 1}`]: `!f() { printf 'username=%s\\npassword=%s\\n' "$CLUSTERKIT_GIT_USER" "$CLUSTERKIT_GIT_PASSWORD"; }; f`,
  };
}

function takeOptions(url: URL): { ref?: string; depth?: string } {
  const { ref, depth, ...others } = Object.fromEntries(url.searchParams);
  const [other] = Object.keys(others);
  url.search = '';
  if (other !== undefined)
    throw new Error(`the parameter "${other}" is not supported; a git source takes "ref" and "depth"`);
  if (ref !== undefined && /^-|[\s\0]/.test(ref))
    throw new Error('"ref" must be the name of a branch, a tag or a commit');
  if (depth !== undefined && !/^\d{1,9}$/.test(depth)) throw new Error('"depth" must be a whole number');
  return { ref: ref || undefined, depth: Number(depth) > 0 ? depth : undefined };
}

export async function cloneRepository(url: URL, destination: string, context: FetchContext): Promise<void> {
  if (!protocols.includes(url.protocol)) throw new Error(`git cannot be used over "${url.protocol}" here`);
  if (url.hostname.startsWith('-') || unescape(url.username).startsWith('-'))
    throw new Error('a host or user cannot start with "-"');
  const { ref, depth } = takeOptions(url);
  const env = takeCredentials(url, context.env);
  const { scratch, signal } = context;
  const shallow = depth === undefined ? [] : [`--depth=${depth}`];
  // A shallow clone holds one branch or tag, so it must be told which.
  const branch = depth !== undefined && ref !== undefined ? [`--branch=${ref}`] : [];
  await git(['clone', '--quiet', ...shallow, ...branch, '--', url.href, destination], scratch, env, signal);
  if (ref !== undefined && depth === undefined) await git(['checkout', '--quiet', ref, '--'], destination, env, signal);
  await git(['submodule', '--quiet', 'update', '--init', '--recursive', ...shallow], destination, env, signal);
}
