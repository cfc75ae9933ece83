export { emptyObject, impliedType } from './implied-type.ts';
