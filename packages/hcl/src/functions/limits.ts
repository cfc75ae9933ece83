export { checkElements, checkTextLength, MAX_ELEMENTS, MAX_TEXT_LENGTH } from '../values/budget.ts';

export const MAX_RANGE_LENGTH: number = 1024;
export const MAX_PRODUCT_LENGTH: number = 1_000_000;
export const MAX_FORMAT_WIDTH: number = 1_000_000;
export const MAX_ALIASED_VALUES: number = 1_000_000;
export const MAX_GLOB_ALTERNATIVES: number = 10_000;
export const MAX_YAML_DEPTH: number = 500;
export const MAX_TEMPLATE_DEPTH: number = 100;
/** Each step doubles the work, and this one takes about a minute. */
export const MAX_BCRYPT_COST: number = 20;
