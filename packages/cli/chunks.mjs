// Turns the ES modules that esbuild splits our code into, one for each set of lazy imports that share it, into a few
// chunks. A chunk is a list of parts, and a part is a function that runs when it is first required as `./CHUNK#INDEX`.
import { basename } from 'node:path';
import { transform } from 'esbuild';

const CORE = './core.cjs';

/** All that these import at once is in the core. Each other part goes with the source folder that it comes from. */
const CORE_ENTRIES = ['src/launch/process.ts', 'src/commands/plan.ts'];

function folderChunk({ inputs, entryPoint }) {
  const [largest = entryPoint ?? ''] = Object.keys(inputs).sort(
    (left, right) => inputs[right].bytesInOutput - inputs[left].bytesInOutput,
  );
  const [, name = 'cli', folder] = /^(?:\.\.\/([^/]+)\/)?src\/(?:([^/]+)\/)?/.exec(largest) ?? [];
  return `./${name}-${folder ?? 'top'}.cjs`;
}

/** The paths of the parts in each chunk. The first part of the core is the first entry. */
function groupParts(outputs) {
  const paths = Object.keys(outputs);
  const core = new Set(CORE_ENTRIES.map((entry) => paths.find((path) => outputs[path].entryPoint === entry)));
  for (const part of core) {
    for (const { path, kind, external } of outputs[part].imports) {
      if (kind === 'import-statement' && !external) core.add(path);
    }
  }
  const chunks = new Map([[CORE, [...core]]]);
  for (const path of paths.filter((part) => !core.has(part))) {
    const chunk = folderChunk(outputs[path]);
    chunks.set(chunk, [...(chunks.get(chunk) ?? []), path]);
  }
  return chunks;
}

/**
 * esbuild's own conversion would put a getter into every call between parts. Plain variables do instead, since no
 * module reassigns an export and esbuild's parts form no cycle. Other imports wait for their first use.
 */
function asCommonJs(text, requests) {
  const imported = (_, names, path) => {
    if (!requests.has(path)) return names ? `import ${names} from "lazy:${path}";` : '';
    const call = `require("${requests.get(path)}");`;
    return names ? `var ${names.replace(/([\w$]+) as /g, '$1: ')} = ${call}` : call;
  };
  return text
    .replace(/^import \* as ([\w$]+) from "(node:[^"]+)";$/gm, 'var $1 = require("lazy:$2");')
    .replace(/^import (?:([\w$\s,{}*]+) from )?"([^"]+)";$/gm, imported)
    .replace(/\bimport\("([^"]+)"\)/g, (call, path) =>
      requests.has(path) ? `Promise.resolve().then(() => require("${requests.get(path)}"))` : call,
    )
    .replace(/^export (\{[\w$\s,]*\});$/m, (_, names) => {
      return `__part.exports = ${names.replace(/([\w$]+) as ([\w$]+)/g, '$2: $1')};`;
    });
}

/** The text of each chunk, by the path that it is required as. `options` are those of esbuild's last pass. */
export async function packChunks({ outputFiles, metafile }, options) {
  const texts = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
  const chunks = [...groupParts(metafile.outputs)];
  const requests = new Map(
    chunks.flatMap(([chunk, parts]) => parts.map((path, index) => [`./${basename(path)}`, `${chunk}#${index}`])),
  );
  const partText = async (path) => {
    const { code } = await transform(asCommonJs(texts.get(basename(path)), requests), options);
    return `function(__part){${code}}`;
  };
  const chunkText = async (parts) => `module.exports=[${(await Promise.all(parts.map(partText))).join(',\n')}]`;
  return new Map(await Promise.all(chunks.map(async ([chunk, parts]) => [chunk, await chunkText(parts)])));
}
