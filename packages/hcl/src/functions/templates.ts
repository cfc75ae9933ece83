import { Diagnostics, didYouMean } from '../diagnostics/index.ts';
import { childScope } from '../eval/index.ts';
import type { Expression, Scope } from '../expression.ts';
import { isName, parseTemplate } from '../syntax/index.ts';
import { dynamicType, isMapping, unknownValue, withMarks } from '../values/index.ts';
import { spend, STEPS } from '../values/budget.ts';
import type { Value } from '../values/index.ts';
import { failOnError } from './embedded.ts';
import { FunctionError } from './function.ts';
import { MAX_TEMPLATE_DEPTH } from './limits.ts';
import { perText } from './memo.ts';
import { anyParameter, define, marked, quoted, stringParameter, textOf } from './signature.ts';
import type { FunctionGroup } from './signature.ts';
import type { FindFunction } from './table.ts';

function parse(name: string, text: string): Expression {
  const diagnostics = new Diagnostics();
  const template = parseTemplate({ name, text }, diagnostics);
  failOnError(diagnostics);
  return template;
}

/** Every name that the template uses must be given, even in a branch that is not taken. */
function variablesFor(template: Expression, vars: Value): ReadonlyMap<string, Value> {
  if (!isMapping(vars)) throw new FunctionError('a map or object is required', 1);
  for (const name of vars.entries.keys()) {
    if (!isName(name)) throw new FunctionError(`the key ${quoted(name)} cannot be the name of a variable`, 1);
  }
  const missing = template.references.find(({ root }) => !vars.entries.has(root));
  if (missing) {
    const diagnostics = new Diagnostics();
    const remedy = didYouMean(missing.root, vars.entries.keys()).trim() || `Add it, or write $\${...} for plain text.`;
    diagnostics.error('unknown-variable', `The vars argument has no key "${missing.root}"`, remedy, missing.range);
    failOnError(diagnostics);
  }
  return vars.entries;
}

/** Without `readText` there is no `templatefile`. */
export function templateFunctions(findFunction: FindFunction, readText?: (path: string) => string): FunctionGroup {
  const templateFor = perText((name) => perText((text) => parse(name, text)));
  // `variablesFor` leaves no name for this scope to resolve.
  const outermost: Scope = { findFunction, resolve: () => unknownValue() };
  let depth = 0;
  // Lasts until the outermost call ends, or a template that calls itself twice would take exponential time to fail.
  let isTooDeep = false;

  function render(name: string, text: string, vars: Value): Value {
    spend(STEPS.template);
    const template = templateFor(name)(text);
    const scope = childScope(outermost, variablesFor(template, vars));
    const diagnostics = new Diagnostics();
    isTooDeep ||= depth === MAX_TEMPLATE_DEPTH;
    depth++;
    try {
      const result = isTooDeep ? undefined : template.evaluate(scope, diagnostics);
      if (!result || isTooDeep) {
        throw new FunctionError(`templates call each other deeper than the limit of ${MAX_TEMPLATE_DEPTH} levels`);
      }
      failOnError(diagnostics);
      return result;
    } finally {
      if (--depth === 0) isTooDeep = false;
    }
  }

  const templatestring = define({
    parameters: [stringParameter('data', marked), anyParameter('vars', marked)],
    returns: dynamicType,
    notNull: false,
    call: ([text, vars]) => withMarks(render('the template', textOf(text), vars), text.marks | vars.marks),
  });
  if (!readText) return { templatestring };
  const templatefile = define({
    parameters: [stringParameter('path', marked), anyParameter('vars')],
    returns: dynamicType,
    notNull: false,
    call: ([path, vars]) => withMarks(render(textOf(path), readText(textOf(path)), vars), path.marks),
  });
  return { templatefile, templatestring };
}
