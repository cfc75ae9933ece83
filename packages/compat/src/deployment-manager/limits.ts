/** Of one imported file. */
export const MAX_FILE_BYTES: number = 16 << 20;
/** Of one string or list in a template, and of all the text that a deployment's templates write. */
export const MAX_LENGTH: number = 32 << 20;
export const MAX_ITEMS: number = 1_000_000;
export const MAX_INTEGER_DIGITS: number = 4300;
/** Loop turns, calls, pieces of text and the size of what is built, in one deployment. */
export const MAX_STEPS: number = 5_000_000;
/** Of macros, includes and templates that call templates. */
export const MAX_DEPTH: number = 100;
/** Resources and template calls together. */
export const MAX_RESOURCES: number = 50_000;
/** Outputs of templates that each refer to the next. */
export const MAX_OUTPUT_CHAIN: number = 200;
export const MAX_PATH_LENGTH: number = 1000;
/** The values that one JSONPath visits. */
export const MAX_PATH_VISITS: number = 1_000_000;
export const PYTHON_SECONDS: number = 60;
