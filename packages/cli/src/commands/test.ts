import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runTests, sealState } from '@clusterkit/graph/internal';
import type { Leftover, Seal, TestEvent, TestOptions } from '@clusterkit/graph/internal';
import type { Command, Invocation } from '../command.ts';
import { givenInputs, loadProject, testDirectoryOf } from '../project.ts';
import { engineOptions } from '../runs/engine.ts';
import { emulateFlags, emulatorFlags, testDirectoryFlags, variableFlags } from '../shared-flags.ts';
import { encryptionOf } from '../state/home.ts';
import { jsonTestView, textTestView, type TestView } from '../views/test-view.ts';

/** Never over an earlier file, which may be the only record of other objects. Returns where the state is. */
function saveState({ context }: Invocation, { state }: Leftover, seal: Seal): string {
  for (let count = 1; ; count++) {
    const name = count === 1 ? 'errored_test.tfstate' : `errored_test.${count}.tfstate`;
    try {
      writeFileSync(join(context.directory, name), sealState(seal, state), { flag: 'wx', mode: 0o600 });
      return `Their state is in ${name}.`;
    } catch (error) {
      if (!(error instanceof Error && 'code' in error)) throw error;
      if (error.code !== 'EEXIST') return `Their state could not be saved: ${error.message}.`;
    }
  }
}

function eventHandler(invocation: Invocation, view: TestView, seal: Seal): (event: TestEvent) => void {
  const { context, ui } = invocation;
  const tell = (leftover: Leftover): void => {
    if (leftover.objects.length > 0) view.leftover(leftover, saveState(invocation, leftover, seal));
    else if (leftover.creating.length > 0) view.leftover(leftover, 'No state holds them.');
  };
  return (event) => {
    if (event.type === 'warning') {
      ui.report(event.diagnostic);
    } else if (event.type === 'start') {
      ui.showDiagnostics();
      view.start(event.files);
      context.onForcedExit?.(() => {
        event.leftovers().forEach(tell);
        ui.flush();
      });
    } else if (event.type === 'file') {
      view.file(event.result);
    } else if (event.type === 'cleanup') {
      view.diagnostics(event.diagnostics, event.leftover.path, event.leftover.run);
      tell(event.leftover);
    }
  };
}

export const command: Command = {
  example: 'clusterkit test -filter=tests/names.tftest.hcl',
  flags: {
    filter: { value: 'FILE', help: 'Run only this test file. May be repeated.' },
    ...testDirectoryFlags,
    ...variableFlags,
    ...emulateFlags,
    ...emulatorFlags,
    verbose: { help: 'Show the plan or the state of each run.' },
    json: { help: 'Print one JSON event a line.' },
  },
  async run(invocation) {
    const { flags } = invocation;
    const view = flags.on('json') ? jsonTestView(invocation) : textTestView(invocation);
    const testDirectory = testDirectoryOf(invocation);
    const inputs: TestOptions['inputs'] = (variables) => givenInputs(invocation, variables, true, testDirectory);
    const project = await loadProject(invocation, { testDirectory, inputs });
    const result = await runTests({
      ...engineOptions(invocation, project),
      configuration: project,
      inputs,
      filter: flags.all('filter').map(({ value }) => value),
      onEvent: eventHandler(invocation, view, await (await encryptionOf(invocation, project.settings)).state.sealer()),
    });
    view.summary(result);
    return result.status === 'pass' ? 0 : 1;
  },
};
