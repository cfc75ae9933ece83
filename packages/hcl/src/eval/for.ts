import { Diagnostics } from '../diagnostics/diagnostic.ts';
import type { Scope } from '../expression.ts';
import type { ExpressionNode, ForNode } from '../syntax/ast.ts';
import { spend, STEPS } from '../values/budget.ts';
import { countValue, objectValue, stringValue, tupleValue, unknownValue } from '../values/construct.ts';
import { withMarks } from '../values/marks.ts';
import { goQuote } from '../values/text.ts';
import { describeType } from '../values/type-relations.ts';
import { boolType, isPrimitiveType, stringType, type Type } from '../values/type.ts';
import { isMapping, isSequence, type Marks, type Value } from '../values/value.ts';
import { evaluateNode } from './evaluate.ts';
import { CONDITION, convertFor, OBJECT_KEY, reportNull, requireType, type Role } from './requirement.ts';
import { childScope } from './scope.ts';

const COLLECTION: Role = { code: 'not-iterable', summary: 'Invalid collection in for', subject: 'This collection' };

export function evaluateFor(node: ForNode, scope: Scope, diagnostics: Diagnostics): Value {
  const collection = evaluateNode(node.collection, scope, diagnostics);
  if (collection.kind === 'null') {
    reportNull(COLLECTION, node.collection.range, diagnostics);
    return unknownValue();
  }
  if (collection.type.kind === 'dynamic') return unknownValue();
  if (isPrimitiveType(collection.type)) {
    const detail = `A ${describeType(collection.type)} has no elements. Give a list, set, tuple, map or object.`;
    diagnostics.error(COLLECTION.code, COLLECTION.summary, detail, node.collection.range);
    return unknownValue();
  }
  const problems = new Diagnostics();
  const result = new Loop(node, scope, problems).run(collection);
  spend(STEPS.mistake * problems.items.length);
  // A mistake in the body would otherwise be repeated for every element.
  const reported = new Set<string>();
  for (const problem of problems.items) {
    const key = `${problem.code} ${problem.range?.start}`;
    if (reported.has(key)) continue;
    reported.add(key);
    // The elements of a marked collection are not marked themselves, so the body could have quoted one.
    const hidden = 'The details are hidden, because the for expression around this reads a sensitive collection.';
    diagnostics.add(collection.marks === 0 ? problem : { ...problem, detail: hidden });
  }
  return result;
}

/** One evaluation of a for expression. */
class Loop {
  private readonly node: ForNode;
  private readonly diagnostics: Diagnostics;
  private readonly variables: Map<string, Value> = new Map();
  private readonly scope: Scope;
  private readonly items: Value[] = [];
  private readonly groups: Map<string, Value[]> = new Map();
  private marks: Marks = 0;
  private isKnown: boolean = true;

  constructor(node: ForNode, parent: Scope, diagnostics: Diagnostics) {
    this.node = node;
    this.diagnostics = diagnostics;
    this.scope = childScope(parent, this.variables);
  }

  run(collection: Value): Value {
    const conditionMarks = this.checkCondition();
    if (conditionMarks === undefined) return unknownValue();
    this.marks = collection.marks;
    const hasKey = this.node.keyName !== undefined;
    if (isMapping(collection)) {
      collection.entries.forEach((entry, key) => this.visit(hasKey ? stringValue(key) : entry, entry));
    } else if (isSequence(collection)) {
      const hasPosition = hasKey && collection.kind !== 'set';
      collection.items.forEach((item, i) => this.visit(hasPosition ? countValue(i) : item, item));
    } else {
      return withMarks(unknownValue(), this.marks | conditionMarks);
    }
    return withMarks(this.result(), this.marks);
  }

  private result(): Value {
    if (!this.isKnown) return unknownValue();
    if (!this.node.key) return tupleValue(this.items);
    return objectValue(
      Array.from(this.groups, ([key, group]) => [key, this.node.grouped ? tupleValue(group) : group[0]!]),
    );
  }

  private bind(key: Value, value: Value): void {
    if (this.node.keyName !== undefined) this.variables.set(this.node.keyName, key);
    this.variables.set(this.node.valueName, value);
  }

  /** A condition that is wrong whatever the element is an error even with no elements. Returns its marks. */
  private checkCondition(): Marks | undefined {
    const { condition } = this.node;
    if (!condition) return 0;
    this.bind(unknownValue(), unknownValue());
    const given = evaluateNode(condition, this.scope, this.diagnostics);
    requireType(given, boolType, CONDITION, condition.range, this.diagnostics);
    return this.diagnostics.errorCount === 0 ? given.marks : undefined;
  }

  /** A condition or a key. Unless it is known, the shape of the result is not. */
  private control(node: ExpressionNode, type: Type, role: Role): Value | undefined {
    const given = evaluateNode(node, this.scope, this.diagnostics);
    this.marks |= given.marks;
    if (given.kind === 'null') reportNull(role, node.range, this.diagnostics);
    const isPresent = given.kind !== 'null' && given.kind !== 'unknown';
    const value = isPresent ? convertFor(given, type, role, node.range, this.diagnostics) : undefined;
    this.isKnown &&= value !== undefined;
    return value;
  }

  private visit(elementKey: Value, element: Value): void {
    const { node, scope, diagnostics } = this;
    spend(STEPS.turn);
    this.bind(elementKey, element);
    if (node.condition) {
      const included = this.control(node.condition, boolType, CONDITION);
      if (included?.kind !== 'bool' || !included.value) return;
    }
    if (!node.key) {
      this.items.push(evaluateNode(node.value, scope, diagnostics));
      return;
    }
    const key = this.control(node.key, stringType, OBJECT_KEY);
    if (key?.kind !== 'string') return;
    const value = evaluateNode(node.value, scope, diagnostics);
    const group = this.groups.get(key.value);
    if (!group) this.groups.set(key.value, [value]);
    else if (node.grouped) group.push(value);
    else {
      const which = this.marks === 0 ? `the key ${goQuote(key.value)}` : 'the same key';
      const detail = `Two elements give ${which}. Make the keys distinct, or write ... after the value to group by key.`;
      diagnostics.error('duplicate-key', 'Duplicate object key', detail, node.key.range);
    }
  }
}
