import { randomBytes } from 'node:crypto';
import { stringType, stringValue, unknownValue } from '../../values/index.ts';
import { define, textFunction } from '../signature.ts';
import type { FunctionGroup } from '../signature.ts';
import { uuidText } from './hashes.ts';
import { unpredictable } from './options.ts';
import type { HostOptions } from './options.ts';

export function clockFunctions(options: HostOptions): FunctionGroup {
  const { planTimestamp } = options;
  const timestamp = textFunction([], () => `${new Date().toISOString().slice(0, 19)}Z`);
  // As in OpenTofu, all 128 bits are random.
  const uuid = textFunction([], () => uuidText(randomBytes(16)));
  return {
    timestamp: unpredictable(timestamp, options),
    uuid: unpredictable(uuid, options),
    plantimestamp: define({
      parameters: [],
      returns: stringType,
      notNull: false,
      call: () => (planTimestamp ? stringValue(planTimestamp.replace(/\.\d+/, '')) : unknownValue(stringType)),
    }),
  };
}
