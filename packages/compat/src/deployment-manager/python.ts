import { spawn, type ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { tethered } from '@clusterkit/graph/internal/provider';
import { failure, parseJson, type JsonObject, type Range, type Source } from '@clusterkit/hcl/internal';
import { FLOAT_KEY, fromJson } from './conversion.ts';
import type { ExpandOptions } from './deployment.ts';
import { documentAt, lineRange, type Document } from './document.ts';
import { dumps } from './jinja/printing.ts';
import { isDict, isUndefined, type Dict } from './jinja/values.ts';
import { PYTHON_SECONDS } from './limits.ts';

/** Reads the imports and then one call a line, and answers on descriptor 3, so that a template may print. */
const HOST = `
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import importlib.util, json, os, traceback, types

requests, sys.stdin = sys.stdin.buffer, open(os.devnull)
replies = os.fdopen(3, 'w')
imports = json.loads(requests.readline())
modules = {name[:-3].replace('/', '.'): name for name in imports if name.endswith('.py')}

class Finder:
    def find_spec(self, name, path=None, target=None):
        is_package = any(other.startswith(name + '.') for other in modules)
        if name in modules or is_package:
            return importlib.util.spec_from_loader(name, self, is_package=is_package)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = modules.get(module.__name__) or modules.get(module.__name__ + '.__init__')
        if name:
            exec(compile(imports[name], name, 'exec'), vars(module))

sys.meta_path.append(Finder())

def generate(name, properties, env):
    names = {'__name__': name[:-3]}
    exec(compile(imports[name], name, 'exec'), names)
    entry = names.get('GenerateConfig') or names.get('generate_config')
    if not entry:
        raise NameError('the template defines neither GenerateConfig nor generate_config')
    return entry(types.SimpleNamespace(properties=properties, env=env, imports=imports))

for request in requests:
    try:
        result = json.dumps(generate(*json.loads(request)), allow_nan=False)
        reply = json.dumps({'result': json.loads(result, parse_float=lambda text: {'${FLOAT_KEY}': text})})
    except BaseException as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename, error.lineno))
        places = [place for place in places if place[0] in imports]
        reply = json.dumps({'error': '%s: %s' % (type(error).__name__, error), 'place': places[-1:]})
    print(reply, file=replies, flush=True)
`;

/** One Python process for all the templates of a deployment. They run with all the rights of the user. */
export class Python {
  readonly #sources: ReadonlyMap<string, Source>;
  readonly #child: ChildProcess;
  readonly #replies: AsyncIterator<string>;
  #ending = 'It ended before it had answered.';

  constructor(sources: ReadonlyMap<string, Source>, { directory, python, signal }: ExpandOptions) {
    const { program, env } = python!;
    this.#sources = sources;
    this.#child = tethered(() =>
      spawn(program, ['-B', '-c', HOST], {
        cwd: directory,
        env,
        signal,
        stdio: ['pipe', 'ignore', 'ignore', 'pipe'],
      }),
    );
    const lines = createInterface(this.#child.stdio[3] as Readable);
    this.#replies = lines[Symbol.asyncIterator]();
    this.#child.on('error', (error) => {
      if (signal?.aborted) this.#ending = 'It was interrupted.';
      else this.#ending = `${program} could not be run (${error.message}). Check that Python 3 is on PATH.`;
      lines.close();
    });
    const texts = Object.fromEntries(Array.from(sources, ([name, { text }]) => [name, text]));
    // A process that has ended is reported by the call that waits for it.
    this.#child.stdin!.on('error', () => {}).write(`${JSON.stringify(texts)}\n`);
  }

  async run(name: string, properties: Dict, env: Dict, caller: Range): Promise<Document> {
    const source = this.#sources.get(name)!;
    const fail = (detail: string, range: Range = caller): never => {
      throw failure('python-error', `Error in the Python template ${source.name}`, detail, range);
    };
    const known = new Map([...env].filter(([, value]) => !isUndefined(value)));
    this.#child.stdin!.write(`${dumps([name, properties, known], false)}\n`);
    const timer = setTimeout(() => {
      this.#ending = `It ran for more than the limit of ${PYTHON_SECONDS} seconds.`;
      this.close();
    }, PYTHON_SECONDS * 1000);
    const line = await this.#replies.next().finally(() => clearTimeout(timer));
    const { result = null, error, place } = parseJson(line.done ? fail(this.#ending) : line.value) as JsonObject;
    if (typeof error === 'string') {
      const [last] = place as [file: string, line: number][];
      fail(error, last && lineRange(this.#sources.get(last[0])!, last[1]));
    }
    const content = fromJson(result);
    if (typeof content !== 'string' && !isDict(content))
      return fail('GenerateConfig must return a dict, or YAML text.');
    const entry = source.text.slice(0, Math.max(0, source.text.search(/^def (?:GenerateConfig|generate_config)/m)));
    return documentAt(lineRange(source, entry.split('\n').length), content, source.name);
  }

  close(): void {
    this.#child.kill('SIGKILL');
  }
}
