import type { FlagTable } from './flags.ts';

/** Every command takes these. */
export const displayFlags: FlagTable = {
  'no-color': { help: 'Print no colours. So does a pipe, or the NO_COLOR variable.' },
  'compact-warnings': { help: 'Show only the summary and place of each warning.' },
  'consolidate-warnings': { help: 'Show warnings with the same summary once. On by default.' },
  'consolidate-errors': { help: 'Show errors with the same summary once.' },
};

export const variableFlags: FlagTable = {
  var: { value: 'NAME=VALUE', help: 'Set a variable of the root module. May be repeated.' },
  'var-file': { value: 'FILE', help: 'Set variables from a file. May be repeated.' },
};

export const inputFlags: FlagTable = {
  input: { help: 'With =false, fail in place of asking a question.' },
};

export const emulateFlags: FlagTable = {
  emulate: { help: 'Use an emulator of Google Cloud, and a state of its own, in place of the real ones.' },
};

/** A command that takes these starts the emulator under `-emulate`. Any other only uses its state. */
export const emulatorFlags: FlagTable = {
  'emulator-kubeconfig': { value: 'FILE', help: 'Put this API server behind the emulated GKE clusters.' },
  'emulator-range': { value: 'CIDR', help: "Take the emulator's external IP addresses from this range." },
};

export const stateFlags: FlagTable = {
  ...emulateFlags,
  state: { value: 'FILE', help: "Use this state file in place of the workspace's." },
};

export const lockFlags: FlagTable = {
  lock: { help: 'With =false, do not lock the state. Unsafe if anyone else may run.' },
  'lock-timeout': { value: 'DURATION', help: 'Wait this long for the lock, such as 30s.' },
};

/** For commands that change the state. */
export const stateWriteFlags: FlagTable = {
  ...stateFlags,
  ...lockFlags,
  backup: { value: 'FILE', help: 'Keep the previous state in this file, or nowhere with "-".' },
  'state-out': { value: 'FILE', help: 'Write the new state here, and leave the old file as it is.' },
  'ignore-remote-version': {
    refused: 'It applies to the "remote" backend and the cloud block, which clusterkit lacks.',
  },
};

export const showSensitiveFlags: FlagTable = {
  'show-sensitive': { help: 'Print sensitive values in the clear.' },
};

export const testDirectoryFlags: FlagTable = {
  'test-directory': { value: 'DIR', help: 'Read test files from this folder, in place of "tests".' },
};

export const sshFlags: FlagTable = {
  ssh: { value: '[USER@]HOST[:PORT]', help: 'Work on this host in place of this machine. May be repeated.' },
  'ssh-key': { value: 'FILE', help: 'The private key. By default the SSH agent, or else the usual key in ~/.ssh.' },
  'ssh-sudo': { help: 'Run every command on the hosts through sudo.' },
  'ssh-timeout': { value: 'DURATION', help: 'Wait this long for a host to accept the login. 30s by default.' },
};
