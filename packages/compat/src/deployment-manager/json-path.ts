import { isJsonObject, stringifyJson, type Json } from '@clusterkit/hcl/internal';

type Step = (json: Json) => Json[];

/** A reference or a path that is not well formed. */
export class InvalidReference extends Error {}

const STEP = /(?<deep>\.\.)|\.?(?<name>[^.[\]()\s]+)|\.?\[\s*(?<inside>\?\(.*?\)|(?:'[^']*'|"[^"]*"|[^\]'"])+?)\s*]/y;
const FILTER =
  /^\?\(\s*@(?<path>[^\s=!<>]*)\s*(?:(?<operator>[=!]=|[<>]=?)\s*(?<operand>'[^']*'|"[^"]*"|-?\d+(?:\.\d+)?|true|false|null)\s*)?\)$/;

const children: Step = (json) => (Array.isArray(json) ? json : isJsonObject(json) ? Object.values(json) : []);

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
    return value === wanted ? operator.endsWith('=') : (value as typeof wanted) < wanted === operator.startsWith('<');
  };
  return (json) => children(json).filter((child) => follow(child, steps).some(holds));
}

function bracketed(text: string): Step {
  if (text === '*') return children;
  if (text.startsWith('?')) return filter(text);
  const [isSlice, start, end] = /^(-?\d+)?:(-?\d+)?$/.exec(text) ?? [];
  if (isSlice) return (json) => (Array.isArray(json) ? json.slice(Number(start ?? 0), Number(end ?? Infinity)) : []);
  const key = /\s*(?:'([^']*)'|"([^"]*)"|([\w-]+))\s*(?:,|$)/gy;
  if (text.replace(key, '') !== '') throw new InvalidReference(`The step [${text}] is not supported.`);
  const members = Array.from(text.matchAll(key), ([, single, double, bare]) => member(single ?? double ?? bare!));
  return (json) => members.flatMap((step) => step(json));
}

/** Throws `InvalidReference`. */
export function parsePath(path: string): Step[] {
  const steps: Step[] = [];
  for (let offset = 0; offset < path.length;) {
    STEP.lastIndex = offset;
    const groups = STEP.exec(path)?.groups;
    if (!groups) throw new InvalidReference(`"${path}" is not a JSONPath.`);
    offset = STEP.lastIndex;
    const { deep, name, inside } = groups;
    steps.push(deep ? descendants : name === '*' ? children : name === undefined ? bracketed(inside!) : member(name));
  }
  return steps;
}

function follow(json: Json, steps: readonly Step[]): Json[] {
  return steps.reduce((found, step) => found.flatMap(step), [json]);
}

/** One match gives its value, several give a list, and none gives undefined. `path` has no leading `$.`. */
export function selectPath(json: Json, path: string): Json | undefined {
  const found = follow(json, parsePath(path));
  return found.length > 1 ? found : found[0];
}
