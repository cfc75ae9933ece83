import { createHash } from 'node:crypto';
import { optional, quotePath, quoteShell, required, shape } from '@clusterkit/graph/internal/provider';
import { entryOf } from './account.ts';
import { accountId, defineKind, flag, nonEmpty, type Kind } from './kind.ts';
import { commandOf, option } from './machine.ts';

/** A larger file is compared by its hash. */
const SHOWN_BYTES = 64 * 1024;

const destination = required(nonEmpty);

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

function describeContent(text: string): string {
  const fits = Buffer.byteLength(text) <= SHOWN_BYTES;
  return fits ? text : `SHA-256 ${sha256(text)}`;
}

export const content: Kind = defineKind({
  schema: { destination, content: optional(shape.string, { default: '' }) },
  identity: 'destination',
  async check(inputs, machine) {
    const path = quotePath(inputs.destination);
    const command = `if [ -d ${path} ]; then echo 'It is a folder.' >&2; exit 1; fi
      [ -e ${path} ] || exit 0; sha256sum <${path} && head -c ${SHOWN_BYTES + 1} <${path}`;
    const answer = await machine.must(`read ${inputs.destination}`, command);
    const wanted = describeContent(inputs.content);
    if (answer === '') return { differences: { content: [undefined, wanted] } };
    const sum = answer.slice(0, 64);
    if (sum === sha256(inputs.content)) return {};
    const text = answer.slice(answer.indexOf('\n') + 1);
    const isShown = Buffer.byteLength(text) <= SHOWN_BYTES && !/[\0\ufffd]/.test(text) && text === text.normalize();
    return { differences: { content: [isShown ? text : `SHA-256 ${sum}`, wanted] } };
  },
  // In place, as Converge does it: the file keeps its owner and its mode, and a link stays a link.
  async mend(inputs, machine) {
    await machine.must(
      `write ${inputs.destination}`,
      `umask 077; cat >${quotePath(inputs.destination)}`,
      inputs.content,
    );
  },
});

export const directory: Kind = defineKind({
  schema: { destination, create_all: flag },
  identity: 'destination',
  async check(inputs, machine) {
    const path = quotePath(inputs.destination);
    const command = `if [ -d ${path} ]; then printf present; elif [ -e ${path} ]; then printf 'not a folder'; else printf absent; fi`;
    return { differences: { state: [await machine.must(`look at ${inputs.destination}`, command), 'present'] } };
  },
  async mend(inputs, machine) {
    const command = `umask 077; mkdir ${inputs.create_all ? '-p' : ''} ${quotePath(inputs.destination)}`;
    await machine.must(`make ${inputs.destination}${inputs.create_all ? '' : ' without create_all'}`, command);
  },
});

const octal = (text: string): string => parseInt(text, 8).toString(8).padStart(4, '0');

/** As Go prints a mode, such as `-rwxr-xr-x`. */
function modeLetters(mode: string): string {
  return `-${'rwxrwxrwx'.replace(/./g, (letter, index: number) => (parseInt(mode, 8) & (0o400 >> index) ? letter : '-'))}`;
}

export const mode: Kind = defineKind({
  schema: {
    destination,
    mode: required(
      shape.checked(shape.string, (text) =>
        /^0*[0-7]{1,3}$/.test(text) ? undefined : 'must be octal permission bits up to 0777, such as 0644',
      ),
    ),
  },
  identity: 'destination',
  exports: ['mode'],
  async check(inputs, machine) {
    const path = quotePath(inputs.destination);
    const found = await machine.must(`look at ${inputs.destination}`, `[ ! -e ${path} ] || stat -L -c %a ${path}`);
    const bits = found === '' ? 'no such file' : octal(found.trim().slice(-3));
    return { differences: { mode: [bits, octal(inputs.mode)] }, exports: { mode: modeLetters(inputs.mode) } };
  },
  async mend(inputs, machine) {
    await machine.must(
      `set the mode of ${inputs.destination}`,
      `chmod ${octal(inputs.mode)} ${quotePath(inputs.destination)}`,
    );
  },
});

const nameOrEmpty = shape.checked(shape.string, (text) =>
  /^-|:/.test(text) ? 'must be the name of an account' : undefined,
);

export const owner: Kind = defineKind({
  schema: {
    destination,
    user: optional(nameOrEmpty, { conflictsWith: ['uid'] }),
    uid: optional(accountId),
    group: optional(nameOrEmpty, { conflictsWith: ['gid'] }),
    gid: optional(accountId),
    recursive: flag,
    verbose: flag,
  },
  identity: 'destination',
  exports: ['username', 'uid', 'group', 'gid'],
  async check(inputs, machine) {
    const [user, group] = [String(inputs.uid ?? inputs.user ?? ''), String(inputs.gid ?? inputs.group ?? '')];
    // An account that an earlier resource has yet to make is known only as far as it was written.
    const [username = inputs.user, , uid = inputs.uid] = (await entryOf(machine, 'passwd', user || null)) ?? [];
    const [groupName = inputs.group, , gid = inputs.gid] = (await entryOf(machine, 'group', group || null)) ?? [];
    const exports = {
      username: username ?? '',
      uid: String(uid ?? ''),
      group: groupName ?? '',
      gid: String(gid ?? ''),
    };
    if (user + group === '') return { exports };
    const tests = [option('-user', user || null), option('-group', group || null)].flat();
    const search = `find -H ${quotePath(inputs.destination)} ${inputs.recursive ? '' : '-prune'} ! \\( ${commandOf(tests)} \\)`;
    const { status, stdout, stderr } = await machine.run(`${search} -exec stat -c '%U:%G %n' {} +`);
    const wrong = stdout.split('\n').slice(0, -1);
    if (status === 0 && wrong.length === 0) return { exports };
    const others = wrong.length > 1 ? `, and ${wrong.length - 1} more` : '';
    const listed = inputs.verbose ? wrong.join('\n') : wrong[0] + others;
    const found = status === 0 ? listed : stderr.trim();
    return { exports, differences: { owner: [found, `${user}:${group}`] } };
  },
  async mend(inputs, machine) {
    const group = inputs.gid ?? inputs.group;
    const account = quoteShell(
      `${inputs.uid ?? inputs.user ?? ''}${group === null || group === '' ? '' : `:${group}`}`,
    );
    const path = quotePath(inputs.destination);
    // Links below the destination are changed themselves, and never followed.
    const below = inputs.recursive ? ` && { [ ! -d ${path} ] || chown -hRP ${account} ${path}/.; }` : '';
    await machine.must(`change the owner of ${inputs.destination}`, `chown ${account} ${path}${below}`);
  },
});
