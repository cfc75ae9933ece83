import { ArgumentError, optional, required, shape, type Inputs } from '@clusterkit/graph/provider';
import { accountId, defineKind, flag, nonEmpty, presence, stateOf, wanting, word, type Kind } from './kind.ts';
import { commandOf, option, type Machine } from './machine.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/** The fields of an entry of the system's account databases. */
export async function entryOf(machine: Machine, database: string, key: string | null): Promise<string[] | undefined> {
  if (key === null) return undefined;
  const line = await machine.must(
    `look up ${key} in ${database}`,
    `${commandOf('getent', database, key)} || [ $? -eq 2 ]`,
  );
  return line === '' ? undefined : line.replace(/\n$/, '').split(':');
}

/** Once an account has been renamed, it is found under its new name. */
async function accountOf(
  machine: Machine,
  database: string,
  name: string,
  newName: string | null,
): Promise<string[] | undefined> {
  for (const key of [name, newName]) {
    const entry = await entryOf(machine, database, key);
    // getent takes a name of digits for a number, and then finds another account.
    if (entry && (entry[0] === key || !/^\+?\d+$/.test(key!.trim()))) return entry;
  }
  return undefined;
}

/** A name and a number that belong to two accounts must not delete either. */
function refuseMismatch(argument: string, name: string, found: string | undefined, wanted: number | null): void {
  if (found === undefined || wanted === null || found === String(wanted)) return;
  throw new ArgumentError(
    argument,
    'Will not delete the account',
    `${name} has the ${argument} ${found}, not ${wanted}.`,
  );
}

export const group: Kind = defineKind({
  schema: { name: required(word), new_name: optional(word), gid: optional(accountId), state: presence },
  async check({ name, new_name: newName, gid, state }, machine) {
    const [foundName, , foundGid] = (await accountOf(machine, 'group', name, newName)) ?? [];
    if (state === 'absent') refuseMismatch('gid', name, foundGid, gid);
    if (state === 'absent' || !foundName) return { differences: { state: [stateOf(foundName !== undefined), state] } };
    return { differences: { name: wanting(foundName, newName), gid: wanting(foundGid, gid) } };
  },
  async mend({ name, new_name: newName, gid, state }, machine, found) {
    const [current] = (await accountOf(machine, 'group', name, newName)) ?? [];
    if (current === undefined && newName !== null) throw new Error(`There is no group ${name} to rename.`);
    const run = async (...words: (string | string[])[]): Promise<void> => {
      await machine.must(`change the group ${name}`, commandOf(...words));
    };
    if (current === undefined) return run('groupadd', option('-g', gid), name);
    if (state === 'absent') return run('groupdel', current);
    return run('groupmod', option('-g', found.has('gid') && gid), option('-n', found.has('name') && newName), current);
  },
});

/** JavaScript reads the 31st of February as a day in March. */
const isCalendarDay = (day: string): boolean => new Date(day).getUTCDate() === Number(day.slice(-2));

const date = shape.checked(shape.string, (text) =>
  /^\d{4}-\d\d-\d\d(T|$)/.test(text) && !Number.isNaN(Date.parse(text)) && isCalendarDay(text.slice(0, 10))
    ? undefined
    : 'must be a date, such as 2030-12-31',
);

const userFields = {
  username: required(word),
  new_username: optional(word),
  uid: optional(accountId),
  groupname: optional(word, { conflictsWith: ['gid'] }),
  gid: optional(accountId),
  name: optional(nonEmpty),
  create_home: flag,
  skel_dir: optional(nonEmpty),
  home_dir: optional(nonEmpty),
  move_dir: flag,
  expiry: optional(date),
  state: presence,
};

async function expiryOf(machine: Machine, username: string): Promise<string> {
  const days = (await entryOf(machine, 'shadow', username))?.[7];
  return days ? new Date(Number(days) * DAY_MS).toISOString().slice(0, 10) : 'never';
}

/** The options that useradd and usermod share, by the name of the difference that each mends. */
function userOptions({
  uid,
  gid,
  groupname,
  name,
  home_dir: home,
  expiry,
}: Inputs<typeof userFields>): Map<string, string[]> {
  return new Map([
    ['uid', option('-u', uid)],
    ['group', option('-g', gid ?? groupname)],
    ['name', option('-c', name)],
    ['home_dir', option('-d', home)],
    ['expiry', option('-e', expiry?.slice(0, 10) ?? null)],
  ]);
}

export const user: Kind = defineKind({
  schema: userFields,
  identity: 'username',
  validate({ skel_dir: skeleton, create_home: createsHome, move_dir: moves, home_dir: home }) {
    if (skeleton !== null && !createsHome)
      throw new ArgumentError('skel_dir', 'Missing argument', 'skel_dir needs create_home = true.');
    if (moves && home === null) throw new ArgumentError('move_dir', 'Missing argument', 'move_dir needs home_dir.');
  },
  async check(inputs, machine) {
    const { username, state, groupname, expiry } = inputs;
    const [login, , uid, gid = '', name, home] =
      (await accountOf(machine, 'passwd', username, inputs.new_username)) ?? [];
    if (state === 'absent') refuseMismatch('uid', username, uid, inputs.uid);
    if (state === 'absent' || !login) return { differences: { state: [stateOf(login !== undefined), state] } };
    const differences = {
      username: wanting(login, inputs.new_username),
      uid: wanting(uid, inputs.uid),
      group:
        groupname === null ? wanting(gid, inputs.gid) : wanting((await entryOf(machine, 'group', gid))?.[0], groupname),
      name: wanting(name, inputs.name),
      home_dir: wanting(home, inputs.home_dir),
      expiry: expiry === null ? undefined : wanting(await expiryOf(machine, login), expiry.slice(0, 10)),
    };
    return { differences };
  },
  async mend(inputs, machine, found) {
    const { username, new_username: newName } = inputs;
    const [login] = (await accountOf(machine, 'passwd', username, newName)) ?? [];
    const options = userOptions(inputs);
    const run = async (...words: (string | string[])[]): Promise<void> => {
      await machine.must(`change the user ${username}`, commandOf(...words));
    };
    if (login === undefined) {
      if (newName !== null) throw new Error(`There is no user ${username} to rename.`);
      return run(
        'useradd',
        [...options.values()].flat(),
        option('-m', inputs.create_home),
        option('-k', inputs.skel_dir),
        username,
      );
    }
    if (inputs.state === 'absent') return run('userdel', login);
    const changes = [...found.keys()].flatMap((name) => options.get(name) ?? option('-l', newName));
    return run('usermod', changes, option('-m', inputs.move_dir && found.has('home_dir')), login);
  },
});
