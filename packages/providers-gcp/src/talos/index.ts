export { provider } from './provider.ts';
export { firewallWarning, type PlannedInstance } from './firewall.ts';
