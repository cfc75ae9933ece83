export type { LoggedRequest } from './dispatch.ts';
export { startEmulator } from './emulator.ts';
export type { Emulator, EmulatorOptions } from './emulator.ts';
export { EmulatorError } from './errors.ts';
export type { Fault } from './faults.ts';
