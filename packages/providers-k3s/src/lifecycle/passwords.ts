// A server that starts with another agent token rewrites its passwords file, but not the datastore's copy of it.
// At the start after that, k3s finds the file "newer than datastore" and exits.
import { passwordsFile, type Place } from '../host/layout.ts';
import type { Machine } from '../host/machine.ts';
import type { Session } from './session.ts';

/** A line of script for a stopped server, which then takes the datastore's copy. */
export function dropPasswords(place: Place): string {
  return `rm -f ${passwordsFile(place)}`;
}

/** Rotating to the same token stores all the server's bootstrap files, so it must have the cluster's newest CAs. */
export async function storePasswords(session: Session, machine: Machine): Promise<void> {
  // The file's time goes with it, and must be later than that of any other server's copy.
  await machine.run('store the passwords of', `touch -c ${passwordsFile(machine.place)}`);
  await machine.api.rotateToken(session.credentials.serverPassword);
}
