export * from './plan.ts';
export { planToJson } from './json/plan.ts';
export { stateToJson } from './json/state.ts';
export { isPlanFile, readPlanFile, writePlanFile, type SavedPlan } from './plan-file.ts';
