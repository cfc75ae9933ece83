export { coreProvisioners } from './provisioners.ts';
export type { CoreProvisionerOptions } from './provisioners.ts';
