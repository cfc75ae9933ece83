// Writes docs/api.md from the exports and their comments. With --check, fails if that page is out of date.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { API, SymbolFlags } from 'typescript/sync';
import { publicEntries, root, workspaces } from './workspaces.mjs';

const page = join(root, 'docs/api.md');
const api = new API({ cwd: root });
const [{ program, checker }] = api.createSnapshot({ openProjects: [join(root, 'tsconfig.json')] }).getProjects();

/** The first sentence of a comment, fit for a table's cell. */
const summaryOf = (comment) =>
  comment
    .replace(/\s+/g, ' ')
    .split(/(?<=\.) /)[0]
    .replaceAll('|', '\\|');

function describe(exported) {
  const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  const declaration = symbol.declarations[0].resolve();
  const link = (text) => `[\`${text}\`](${relative(join(root, 'docs'), declaration.getSourceFile().fileName)})`;
  if (!(symbol.flags & SymbolFlags.Value)) return { type: link(exported.name) };
  const parameters = (declaration.parameters ?? declaration.initializer?.parameters)?.map(
    ({ name, initializer, questionToken }) => (name.text ?? '{…}') + (initializer || questionToken ? '?' : ''),
  );
  const head = `${symbol.flags & SymbolFlags.Class ? 'class ' : ''}${exported.name}`;
  const type = (declaration.type ?? declaration.initializer?.type)
    ?.getText()
    .replace(/\s+/g, ' ')
    .replaceAll('|', '\\|');
  const cells = [link(parameters ? `${head}(${parameters.join(', ')})` : head), type ? `\`${type}\`` : ''];
  return { row: `| ${cells.join(' | ')} | ${summaryOf(checker.getDocumentationCommentOfSymbol(symbol))} |` };
}

function section({ specifier, source }) {
  const exports = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(source)));
  const items = exports.toSorted((a, b) => (a.name.toLowerCase() < b.name.toLowerCase() ? -1 : 1)).map(describe);
  const [rows, types] = [items.flatMap(({ row }) => row ?? []), items.flatMap(({ type }) => type ?? [])];
  const table = ['| Export | Gives | Note |', '|---|---|---|', ...rows].join('\n');
  return [`## \`${specifier}\``, table, ...(types.length > 0 ? [`Types: ${types.join(', ')}`] : [])];
}

const introduction = `# API

All that the libraries export; each name links to its declaration. Start with [Embedding](embedding.md). Entries under
\`internal\` are for clusterkit's own packages, and may change in any release. \`npm run docs:api\` writes this page.`;
const text = `${[introduction, ...workspaces().flatMap(publicEntries).flatMap(section)].join('\n\n')}\n`;
api.close();

if (!process.argv.includes('--check')) writeFileSync(page, text);
else if (readFileSync(page, 'utf8') !== text) {
  console.error('docs/api.md is out of date. Run "npm run docs:api".');
  process.exitCode = 1;
}
