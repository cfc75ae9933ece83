import { inspect } from '@clusterkit/graph/internal';
import { asCall, decodeSource, Diagnostics, parseExpression, typeText } from '@clusterkit/hcl/internal';
import type { Scope } from '@clusterkit/hcl/internal';
import { MAX_FILE_MIB } from '@clusterkit/hcl/internal/node';
import type { Command, Invocation } from '../command.ts';
import { loadProject } from '../project.ts';
import { renderLiteral } from '../render/literal.ts';
import { printable } from '../render/text.ts';
import { runOptions } from '../runs/engine.ts';
import { stateFlags, variableFlags } from '../shared-flags.ts';
import { openState } from '../state/access.ts';

const SOURCE_NAME = '<console-input>';
const HELP = 'Type an expression to see its value, or type(EXPRESSION) to see its type. "exit" or Ctrl-D leaves.';

type NextLine = (prompt: string) => Promise<string | undefined>;

/** Whether a bracket is still open, so that the expression goes on in the next line. */
function isUnfinished(text: string): boolean {
  const code = text.replace(/"(?:[^"\\\n]|\\.)*"|(?:#|\/\/).*/g, '');
  return code.replace(/[^([{]/g, '').length > code.replace(/[^)\]}]/g, '').length;
}

async function nextEntry(nextLine: NextLine): Promise<string | undefined> {
  let text = await nextLine('> ');
  while (text !== undefined && isUnfinished(text)) {
    const more = await nextLine('. ');
    if (more === undefined) break;
    text += `\n${more}`;
  }
  return text?.trim();
}

function answer(text: string, scope: Scope, { ui }: Invocation): string {
  const diagnostics = new Diagnostics();
  const expression = parseExpression({ name: SOURCE_NAME, text }, diagnostics);
  diagnostics.throwIfFailed();
  const call = asCall(expression);
  const typeOf = call?.name === 'type' && call.args.length === 1 ? call.args[0] : undefined;
  const value = (typeOf ?? expression).evaluate(scope, diagnostics);
  diagnostics.throwIfFailed();
  for (const warning of diagnostics.items) ui.report(warning);
  return typeOf ? printable(typeText(value.type)) : renderLiteral(value);
}

async function lineSource({ context: { stdin } }: Invocation): Promise<NextLine> {
  if (stdin.isTerminal) return (prompt) => stdin.readLine(prompt, false);
  const diagnostics = new Diagnostics();
  const lines = decodeSource(SOURCE_NAME, await stdin.readAll(MAX_FILE_MIB), diagnostics)
    .text.split('\n')
    .values();
  diagnostics.throwIfFailed();
  return async () => lines.next().value;
}

/** From a pipe, the first mistake ends the command. On a terminal, the user tries again. */
async function converse(invocation: Invocation, nextLine: NextLine, scope: Scope): Promise<void> {
  const { context, ui } = invocation;
  for (;;) {
    ui.showDiagnostics();
    ui.flush();
    const text = await nextEntry(nextLine);
    if (text === undefined || text === 'exit') return;
    try {
      if (text !== '') ui.line(text === 'help' ? HELP : answer(text, scope, invocation));
    } catch (error) {
      if (!context.stdin.isTerminal) throw error;
      ui.showFailure(error);
    }
  }
}

export const command: Command = {
  example: `echo 'cidrhost("10.0.0.0/24", 5)' | clusterkit console`,
  flags: { ...stateFlags, ...variableFlags },
  async run(invocation) {
    const nextLine = await lineSource(invocation);
    const project = await loadProject(invocation);
    const access = await openState(invocation, project.settings);
    await inspect(runOptions(invocation, project, access), (scope) => converse(invocation, nextLine, scope));
  },
};
