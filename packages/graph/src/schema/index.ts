export { bindBody, type BoundBody } from './bound-body.ts';
export { resultViolations } from './consistency.ts';
export { markSensitive, sensitivePathsOf, withoutWriteOnly } from './flagged.ts';
export { emptyObject, impliedType } from './implied-type.ts';
export { normalizeLenient } from './lenient.ts';
export { planViolations } from './plan-validity.ts';
export { plannedDataObject, proposedObject } from './proposal.ts';
