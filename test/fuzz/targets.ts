// The parsers under test, for run.ts and parsers.test.ts alike.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import * as hcl from '@clusterkit/hcl/internal';
import { YamlError } from '@clusterkit/hcl/internal/yaml';
import fc from 'fast-check';
import { parseHcl1 } from '../../packages/compat/src/converge/hcl1.ts';
import { TemplateError } from '../../packages/compat/src/converge/template/datum.ts';
import { pureFunctions } from '../../packages/compat/src/converge/template/functions.ts';
import { parseTemplate } from '../../packages/compat/src/converge/template/parser.ts';
import { renderTemplate } from '../../packages/compat/src/converge/template/render.ts';
import { fromJson } from '../../packages/compat/src/deployment-manager/conversion.ts';
import { Renderer } from '../../packages/compat/src/deployment-manager/jinja/renderer.ts';
import type { Py } from '../../packages/compat/src/deployment-manager/jinja/values.ts';
import { InvalidReference, selectPath } from '../../packages/compat/src/deployment-manager/json-path.ts';
import { loadYaml } from '../../packages/compat/src/deployment-manager/pyyaml.ts';
import {
  context,
  generatedTemplates,
  imports,
} from '../../packages/compat/test/deployment-manager/generated-templates.ts';
import { entryLine, headerLine, parseJournal } from '../../packages/graph/src/state/journal-format.ts';
import { recover } from '../../packages/graph/src/state/recovery.ts';
import { emptyState } from '../../packages/graph/src/state/state.ts';
import { fileText } from '../../packages/hcl/test/syntax/examples.ts';
import * as grammars from './grammars.ts';
import { fromGrammar, type Language } from './inputs.ts';

export interface Target extends Language {
  /** Tells whether the text was accepted. Anything thrown is a finding. */
  read(text: string): boolean;
}

const wordsOf = (text: string): string[] => text.split(' ');
const variables = hcl.fromNative({ a: [{ a: 1, b: ['x'] }], long_name: 'text', in: { a: true } });
const scope = hcl.createScope({ variables: variables.kind === 'object' ? variables.entries : undefined });
const goFunctions = pureFunctions().set('sample', () => new Map([['a', ['x', 'y']]]));
const jinjaImports = new Map(Object.entries(imports).map(([name, text]) => [name, { name, text }]));
const document = hcl.parseJson('{"a": [{"a": 1, "b": "x"}, {"a": [2, {"b": null}]}], "b": {"a": {"b": true}}}');

function checkDiagnostics(diagnostics: readonly hcl.Diagnostic[]): void {
  for (const diagnostic of diagnostics) {
    const { start, end, source } = diagnostic.range ?? assert.fail(`no place: ${diagnostic.detail}`);
    assert(start >= 0 && start <= end && end <= source.text.length, 'the place is outside the text');
    hcl.renderDiagnostic(diagnostic);
  }
}

/** For a reader that throws at a mistake: an error of this kind, or without one, diagnostics. */
function refusing(read: (text: string) => unknown, kind?: new (...args: never[]) => Error): Target['read'] {
  return (text) => {
    try {
      read(text);
      return true;
    } catch (error) {
      if (!kind && hcl.isDiagnosticsError(error)) checkDiagnostics(error.diagnostics);
      else if (!kind || !(error instanceof kind)) throw error;
      return false;
    }
  };
}

function readHcl2(text: string): boolean {
  const source = { name: 'main.tf', text };
  const diagnostics = new hcl.Diagnostics();
  const { body } = hcl.parseTree(source, diagnostics);
  const accepted = diagnostics.items.length === 0;
  if (accepted) {
    const tidy = hcl.format(source, diagnostics);
    hcl.parseTree({ name: 'tidy.tf', text: tidy }, diagnostics);
    assert.equal(diagnostics.items.length, 0, 'formatting broke the file');
    for (const item of body.items) {
      if (item.kind === 'attribute') hcl.expressionOf(item.value).evaluate(scope, diagnostics);
    }
  }
  hcl.parseTemplate(source, diagnostics).evaluate(scope, diagnostics);
  hcl.parseJsonBody(source, diagnostics);
  checkDiagnostics(diagnostics.items.slice(0, 50));
  return accepted;
}

/** Lines that start with `{` get a true checksum, or nothing would reach the code behind that check. */
function readJournal(text: string): boolean {
  const signed = text.toWellFormed().replace(/^\{[^\n]*/gm, (line) => `${hash('sha256', line).slice(0, 16)} ${line}`);
  let contents;
  try {
    contents = parseJournal('journal', signed);
  } catch (error) {
    if (hcl.isDiagnosticsError(error)) return false;
    throw error;
  }
  const { base, entries } = contents;
  recover({ ...emptyState(), lineage: 'l', serial: 1 }, 'journal', Buffer.from(signed));
  if (base === undefined) return false;
  const written = (all: typeof entries): string => headerLine(base) + all.map(entryLine).join('');
  assert.equal(written(parseJournal('journal', written(entries)).entries), written(entries));
  return true;
}

export const targets: Record<string, Target> = {
  hcl2: {
    samples: (seed) => [
      ...fc.sample(fileText, { seed, numRuns: 300 }),
      ...fromGrammar(grammars.journal, '{"a": ‹json›, "b": "${a[0]}"}')(seed).slice(0, 30),
    ],
    words: wordsOf(
      'a = { } [ ] ( ) , . : ? " ${ %{ ~} $${ <<E\n <<-E\n \nE\n /* */ # // for in if else endif endfor => ... [*] .* :: ! - + * / % == && \\u \\U null',
    ),
    read: readHcl2,
  },
  hcl1: {
    samples: fromGrammar(grammars.hcl1, '‹items›'),
    words: wordsOf('a "b" = { } [ ] , " \\ ${ <<E\n <<-E\n \nE\n /* */ # // 0x 1 - . e true \\u \\U \\x \\3'),
    read: refusing((text) => parseHcl1({ name: 'main.hcl', text })),
  },
  'go-template': {
    samples: fromGrammar(grammars.goTemplate, '{{$x := 1}}{{define "t"}}‹text›{{end}}‹text›'),
    words: [
      ...wordsOf(
        '{{ }} {{- -}} if else end range with define template block $x $ := , | ( ) . .a " ` \' /* */ nil % %* %[1]',
      ),
      ...goFunctions.keys(),
    ],
    read: refusing(
      (text) => renderTemplate(parseTemplate(text, new Set(goFunctions.keys())), goFunctions),
      TemplateError,
    ),
  },
  jinja: {
    samples: (seed) => generatedTemplates(seed, 500),
    words: wordsOf(
      '{{ }} {% %} {# #} - + * ** // % ~ | . , : = ( ) [ ] { } if else elif endif for in endfor recursive loop macro endmacro call endcall caller set block endblock extends "base" super() raw endraw not is and x l d s',
    ),
    read: refusing((text) =>
      new Renderer(jinjaImports).render({ name: 't', text }, fromJson(hcl.parseJson(context)) as Map<string, Py>),
    ),
  },
  jsonpath: {
    samples: fromGrammar(grammars.jsonPath, 'a‹steps›'),
    words: wordsOf('a b . .. * [ ] ( ) ?( @ [?(@ )] == != < >= : , \' " $ 01 1.5 true'),
    read: refusing((text) => selectPath(document, text), InvalidReference),
  },
  journal: {
    samples: fromGrammar(
      grammars.journal,
      '{"format":"clusterkit-journal","version":1,"lineage":"l","serial":1}\n‹lines›',
    ),
    words: wordsOf(
      '{ } [ ] , : " \\u null true 1.5 "kind" "put" "instances" "index_key" "deposed" "module" module.a[ \n{',
    ),
    read: readJournal,
  },
  yaml: {
    samples: fromGrammar(grammars.yaml, 'first: &a {k: ‹flow›}\n‹block›'),
    words: [
      ...wordsOf('- : ? , [ ] { } &a *a << ! !!str !!int !!binary | > |+ >-2 # --- ... %YAML %TAG \\x \\U 0o 0b _ :30'),
      ': ',
      '- ',
      '\n  ',
    ],
    read: refusing(loadYaml, YamlError),
  },
};
