import { expect } from 'vitest';
import { project, runInProcess, writeFiles } from '../../../../test/cli.ts';

export const data = (name: string, body = '') => `resource "terraform_data" "${name}" {\n${body}\n}\n`;

export const HOSTILE = [
  '</script><img src=x onerror=alert(1)><!--',
  '</code></summary></details><a href="//example.test">a</a>',
  '``` `` ` [a](//example.test) ![b](//example.test/b) @someone #1 *a* | &amp;',
  'line\n```\n# heading\r\u001b[2J\u202e',
  '__proto__',
  '日本語'.repeat(40),
];

/** Each name is a key, a value and a map key. The variable `round` replaces them all. */
export const hostile = `variable "round" { default = 1 }
locals { names = ${JSON.stringify(HOSTILE)} }
${data('odd', 'for_each = toset(local.names)\ninput = { (each.key) = each.key }\ntriggers_replace = { (each.key) = var.round }')}
${data('secret', 'input = { open = var.round, shut = sensitive("HUSH${var.round}") }')}
output "names" { value = var.round == 1 ? [] : local.names }
output "secret" {
  value = "HUSH\${var.round}"
  sensitive = true
}
`;

/** Applies the files, changes them, and saves the next plan as `next`. */
export async function planned(before: Record<string, string>, after: Record<string, string>, ...flags: string[]) {
  const cwd = project(before);
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await runInProcess(args, { cwd });
    expect(code, stderr).toBe(0);
    return stdout;
  };
  if (Object.keys(before).length > 0) await run('apply', '-auto-approve');
  writeFiles(cwd, after);
  return { cwd, run, text: await run('plan', '-out=next', ...flags) };
}
