import { optional, shape } from '@clusterkit/graph/provider';

export const stringMap = shape.map(shape.nullable(shape.string));

/** Arbitrary values whose change replaces the object. */
export const triggers = optional(stringMap, { replace: true });
