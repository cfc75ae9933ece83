import { filterNamed } from './filters.ts';
import { attributeOf, dictOf, itemOf, sliceOf } from './members.ts';
import { calculate, compare } from './operators.ts';
import { predicateNamed } from './predicates.ts';
import { built } from './steps.ts';
import type { Application, Argument, Expression, Target } from './syntax.ts';
import {
  asDict,
  asInteger,
  asKey,
  asString,
  bind,
  callable,
  checkLength,
  entryOf,
  fault,
  isNumeric,
  isTrue,
  itemsOf,
  missing,
  tuple,
  typeName,
  wrongType,
} from './values.ts';
import type { Arguments, Instance, Py, Series } from './values.ts';

export interface Scope {
  readonly variables: Map<string, Py>;
  readonly parent?: Scope;
}

export const innerScope = (parent?: Scope): Scope => ({ variables: new Map(), parent });

function range(args: Arguments): Series {
  const given = bind(args, ['start!', 'stop', 'step']).map((value) => asInteger(value ?? null));
  const [start = 0, stop = 0, step = 1] = given.length === 1 ? [0, ...given] : given;
  const length = Math.ceil((stop - start) / (step || fault('the step of a range cannot be zero')));
  checkLength(length, 'items');
  const items = Array.from({ length }, (_, index) => BigInt(start + index * step));
  return { kind: 'range', items, text: `range(${start}, ${stop}${step === 1 ? '' : `, ${step}`})` };
}

function joiner(args: Arguments): Py {
  const [separator = ', '] = bind(args, ['sep']);
  let calls = 0;
  return callable(() => (calls++ > 0 ? separator : ''));
}

const globals: Readonly<Record<string, Py>> = {
  dict: callable(dictOf),
  joiner: callable(joiner),
  namespace: callable((args) => ({ kind: 'namespace', attributes: dictOf(args) })),
  range: callable(range),
};

function lookUp(name: string, start: Scope): Py {
  for (let scope: Scope | undefined = start; scope; scope = scope.parent) {
    const value = scope.variables.get(name);
    if (value !== undefined) return value;
  }
  return entryOf(globals, name) ?? missing(`"${name}" is not defined`);
}

export function assign(target: Target, value: Py, scope: Scope): void {
  if (typeof target === 'string') {
    scope.variables.set(target, value);
  } else if ('namespace' in target) {
    const owner = lookUp(target.namespace, scope);
    if (typeName(owner) !== 'namespace') wrongType(owner, 'a namespace()');
    (owner as Instance).attributes!.set(target.name, value);
  } else {
    const items = itemsOf(value);
    if (items.length !== target.length) fault(`${items.length} values cannot be unpacked into ${target.length} names`);
    for (const [index, inner] of target.entries()) assign(inner, items[index]!, scope);
  }
}

export function argumentsOf(args: readonly Argument[], scope: Scope): { positional: Py[]; named: Map<string, Py> } {
  const positional: Py[] = [];
  const named = new Map<string, Py>();
  for (const { name, spread, value: expression } of args) {
    const value = evaluate(expression, scope);
    if (spread === '*') for (const item of itemsOf(value)) positional.push(item);
    else if (spread === '**') for (const [key, item] of asDict(value)) named.set(asString(key), item);
    else if (name === undefined) positional.push(value);
    else named.set(name, value);
  }
  return { positional, named };
}

export function invoke(callee: Py, args: Arguments): Py {
  const call = (callee as Instance | null)?.call;
  return call ? built(call(args)) : wrongType(callee, 'a macro or a function');
}

export function applyFilter(subject: Py, { name, args }: Application, scope: Scope): Py {
  return built(filterNamed(name)(subject, argumentsOf(args, scope)));
}

export function evaluate(node: Expression, scope: Scope): Py {
  switch (node.kind) {
    case 'constant':
      return node.value;
    case 'name':
      return lookUp(node.name, scope);
    case 'list':
      return node.items.map((item) => evaluate(item, scope));
    case 'tuple':
      return tuple(node.items.map((item) => evaluate(item, scope)));
    case 'dict':
      return new Map(node.pairs.map(([key, value]) => [asKey(evaluate(key, scope)), evaluate(value, scope)]));
    case 'attribute':
      return attributeOf(evaluate(node.owner, scope), node.name);
    case 'item':
      return itemOf(evaluate(node.owner, scope), evaluate(node.key, scope));
    case 'slice': {
      const owner = evaluate(node.owner, scope);
      const [start = null, stop = null, step = null] = node.bounds.map((bound) => bound && evaluate(bound, scope));
      return built(sliceOf(owner, start, stop, step));
    }
    case 'call':
      return invoke(evaluate(node.callee, scope), argumentsOf(node.args, scope));
    case 'filter':
      return applyFilter(evaluate(node.subject, scope), node, scope);
    case 'test':
      return predicateNamed(node.name)(evaluate(node.subject, scope), argumentsOf(node.args, scope));
    case 'not':
      return !isTrue(evaluate(node.operand, scope));
    case 'negative':
    case 'positive': {
      const operand = evaluate(node.operand, scope);
      return isNumeric(operand)
        ? calculate('*', operand, node.kind === 'negative' ? -1n : 1n)
        : wrongType(operand, 'a number');
    }
    case 'binary': {
      const left = evaluate(node.left, scope);
      if (node.operator !== 'and' && node.operator !== 'or')
        return calculate(node.operator, left, evaluate(node.right, scope));
      return isTrue(left) === (node.operator === 'or') ? left : evaluate(node.right, scope);
    }
    case 'comparison': {
      let left = evaluate(node.first, scope);
      for (const [operator, operand] of node.rest) {
        const right = evaluate(operand, scope);
        if (!compare(operator, left, right)) return false;
        left = right;
      }
      return true;
    }
    case 'choice':
      if (isTrue(evaluate(node.condition, scope))) return evaluate(node.yes, scope);
      return node.no ? evaluate(node.no, scope) : missing('this inline "if" has no "else"');
  }
}
