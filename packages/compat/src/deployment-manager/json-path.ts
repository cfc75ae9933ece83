import { isJsonObject, stringifyJson, type Json } from '@clusterkit/hcl/internal';
import { MAX_PATH_LENGTH, MAX_PATH_VISITS } from './limits.ts';

/** What one selection may still visit, its filters included. */
interface Allowance {
  visits: number;
}

type Step = (json: Json, allowance: Allowance) => Json[];

/** A reference or a path that is not well formed. */
export class InvalidReference extends Error {}

const STEP =
  /(?<deep>\.\.(?!\.\.))|\.?(?<name>[^.[\]()\s]+)|\.?\[(?<inside>\s*\?\(.*?\)\s*|(?:'[^']*'|"[^"]*"|[^\]'"])+)]/y;
const FILTER =
  /^\?\(\s*@(?<path>[^\s=!<>]*)\s*(?:(?<operator>[=!]=|[<>]=?)\s*(?<operand>'[^']*'|"[^"]*"|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null)\s*)?\)$/;

function children(json: Json): Json[] {
  if (Array.isArray(json)) return json;
  return isJsonObject(json) ? Object.values(json) : [];
}

const descendants: Step = (json) => {
  const found = [json];
  for (const parent of found) for (const child of children(parent)) found.push(child);
  return found;
};

function member(name: string): Step {
  return (json) => {
    if (isJsonObject(json)) return Object.hasOwn(json, name) ? [json[name]!] : [];
    const item = Array.isArray(json) && /^-?\d+$/.test(name) ? json.at(Number(name)) : undefined;
    return item === undefined ? [] : [item];
  };
}

function filter(text: string): Step {
  const groups = FILTER.exec(text)?.groups;
  if (!groups) throw new InvalidReference(`The filter [${text}] is not supported. Write one like [?(@.name=="x")].`);
  const { path = '', operator, operand = '' } = groups;
  const steps = parsePath(path);
  const wanted = (/^['"]/.test(operand) ? operand.slice(1, -1) : JSON.parse(operand || 'null')) as string | number;
  const holds = (value: Json): boolean => {
    if (operator === undefined) return true;
    if (operator === '==' || operator === '!=')
      return (stringifyJson(value) === stringifyJson(wanted)) === (operator === '==');
    if (typeof value !== typeof wanted) return false;
    if (value === wanted) return operator.endsWith('=');
    const isLess = (value as typeof wanted) < wanted;
    return isLess === operator.startsWith('<');
  };
  return (json, allowance) => children(json).filter((child) => follow(child, steps, allowance).some(holds));
}

function bracketed(text: string): Step {
  if (text === '*') return children;
  if (text.startsWith('?')) return filter(text);
  const [isSlice, start, end] = /^(-?\d+)?:(-?\d+)?$/.exec(text) ?? [];
  if (isSlice) return (json) => (Array.isArray(json) ? json.slice(Number(start ?? 0), Number(end ?? Infinity)) : []);
  const key = /\s*(?:'([^']*)'|"([^"]*)"|([\w-]+))\s*(?:,|$)/gy;
  if (text === '' || text.replace(key, '') !== '') throw new InvalidReference(`The step [${text}] is not supported.`);
  const members = Array.from(text.matchAll(key), ([, single, double, bare]) => member(single ?? double ?? bare!));
  return (json, allowance) => members.flatMap((step) => step(json, allowance));
}

/** Throws `InvalidReference`. */
export function parsePath(path: string): Step[] {
  if (path.length > MAX_PATH_LENGTH)
    throw new InvalidReference(`A path is longer than the limit of ${MAX_PATH_LENGTH} characters.`);
  const steps: Step[] = [];
  for (let offset = 0; offset < path.length;) {
    STEP.lastIndex = offset;
    const groups = STEP.exec(path)?.groups;
    if (!groups) throw new InvalidReference(`"${path}" is not a JSONPath.`);
    offset = STEP.lastIndex;
    const { deep, name, inside } = groups;
    if (deep) steps.push(descendants);
    else if (name === undefined) steps.push(bracketed(inside!.trim()));
    else steps.push(name === '*' ? children : member(name));
  }
  return steps;
}

function follow(json: Json, steps: readonly Step[], allowance: Allowance): Json[] {
  const take = (step: Step, from: Json): Json[] => {
    const found = step(from, allowance);
    if ((allowance.visits -= 1 + found.length) >= 0) return found;
    throw new InvalidReference(`A path visits more than the limit of ${MAX_PATH_VISITS} values. Make it more exact.`);
  };
  return steps.reduce((found, step) => found.flatMap((each) => take(step, each)), [json]);
}

/** One match gives its value, several give a list, and none gives undefined. `path` has no leading `$.`. Throws `InvalidReference`. */
export function selectPath(json: Json, path: string): Json | undefined {
  const found = follow(json, parsePath(path), { visits: MAX_PATH_VISITS });
  return found.length > 1 ? found : found[0];
}
