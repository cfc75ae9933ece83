import type { Invocation } from '../command.ts';
import { renderOutputs } from '../render/literal.ts';
import { renderPlan } from '../render/plan.ts';
import { appliedLine, operationLine, provisionerLine, stepLine, stillRunningLine } from '../render/progress.ts';
import { printable } from '../render/text.ts';
import type { RunLog } from './run-view.ts';
import { shownOutputs } from '../render/copies.ts';

export function textView({ ui, flags }: Invocation): RunLog {
  const { bold, green } = ui.style;
  const reveal = flags.on('show-sensitive');
  const announce = (line: string): void => ui.line(bold(printable(line)));
  return {
    progress(event) {
      if (event.type === 'operation') {
        if (event.operation !== 'refresh' || event.status === 'started') announce(operationLine(event));
      } else if (event.type === 'step') ui.line(printable(stepLine(event)));
      else if (event.status === 'started') announce(provisionerLine(event));
      else if (event.status === 'output') ui.line(printable(provisionerLine(event)));
    },
    stillRunning: (started, seconds) => announce(stillRunningLine(started, seconds)),
    plan(plan) {
      for (const text of renderPlan(plan, { style: ui.style, reveal })) ui.write(text);
      ui.showDiagnostics();
    },
    applied(result, mode) {
      ui.showDiagnostics();
      ui.line(`\n${bold(green(appliedLine(result, mode)))}`);
    },
    outputs(state, schemas) {
      const outputs = shownOutputs(state, schemas);
      if (outputs.size > 0) ui.write(`\n${bold(green('Outputs:'))}\n\n${renderOutputs(outputs, reveal)}`);
    },
  };
}
