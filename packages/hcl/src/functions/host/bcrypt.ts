import { genSaltSync, hashSync } from 'bcryptjs';
import { stringType, stringValue } from '../../values/index.ts';
import { FunctionError } from '../function.ts';
import { MAX_BCRYPT_COST } from '../limits.ts';
import { define, integerOf, numberParameter, stringParameter, textOf } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import { unpredictable } from './options.ts';
import type { HostOptions } from './options.ts';

const DEFAULT_COST = 10;
const MIN_COST = 4;
const MAX_BYTES = 72;

export function hashPassword(text: string, cost: number): string {
  // The variants 2a and 2b differ only in name for input of this length. Go writes 2a.
  return hashSync(
    text,
    genSaltSync(cost).replace('$2b$', () => '$2a$'),
  );
}

export function bcryptFunctions(options: HostOptions): FunctionGroup {
  const bcrypt = define({
    parameters: [stringParameter('str')],
    variadic: numberParameter('cost'),
    returns: stringType,
    call([text, givenCost, extra]) {
      if (extra) throw new FunctionError('at most one cost is allowed', 2);
      if (Buffer.byteLength(textOf(text)) > MAX_BYTES) throw new FunctionError(`the limit is ${MAX_BYTES} bytes`, 0);
      const cost = givenCost ? integerOf(givenCost, 1) : DEFAULT_COST;
      if (cost > MAX_BCRYPT_COST) throw new FunctionError(`the cost is over the limit of ${MAX_BCRYPT_COST}`, 1);
      return stringValue(hashPassword(textOf(text), cost < MIN_COST ? DEFAULT_COST : cost));
    },
  });
  return { bcrypt: unpredictable(bcrypt, options) };
}
