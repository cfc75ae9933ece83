// The page in real Chromium, and the comment through cmark-gfm, which is GitHub's own Markdown parser.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { project, runCli } from '../../../../test/cli.ts';
import { program } from '../../../../test/lab/programs.ts';
import { scene } from '../deployment-manager/scene.ts';
import { data, hostile, HOSTILE, planned } from './scene.ts';

let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: program('chromium'), args: ['--disable-gpu'] });
});
afterAll(() => browser?.close());

/** `problems` collects each error, dialog and request. */
async function open(text, name = 'plan.html') {
  const url = pathToFileURL(join(project({ [name]: text }), name)).href;
  const page = await browser.newPage({ viewport: { width: 1400, height: 820 } });
  onTestFinished(() => page.close());
  page.setDefaultTimeout(60_000);
  const problems = [];
  page.on('console', (message) => problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('dialog', (dialog) => problems.push(dialog.message()));
  page.on('request', (request) => request.url() !== url && problems.push(request.url()));
  await page.goto(url);
  return { page, problems, count: (selector) => page.locator(selector).count() };
}

async function printed(options, ...args) {
  const { code, stdout, stderr } = await runCli(args, options);
  expect(code, stderr).toBe(0);
  return stdout;
}

test('hostile names stay text in the page and the comment, and secrets stay out', async () => {
  const { cwd, run } = await planned({ 'main.tf': hostile }, {}, '-var=round=2');
  const [html, comment] = [await printed({ cwd }, 'show', '-html', 'next'), await run('show', '-markdown', 'next')];
  expect(html + comment).not.toContain('HUSH');

  const { page, problems, count } = await open(html);
  expect(await page.textContent('#caution')).toBe('This plan destroys 6 objects: 6 replacements.');
  await page.locator('details').evaluateAll((rows) => rows.forEach((row) => (row.open = true)));
  await page.waitForFunction(() => document.querySelectorAll('.diff').length === 8);
  const text = await page.textContent('#list');
  for (const part of [HOSTILE[0], HOSTILE[2], HOSTILE[5], '(sensitive value)']) expect(text).toContain(part);
  expect([await count('img, a'), await count('script'), await count('.card.replace:not([role])')]).toEqual([0, 2, 6]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(1400);
  expect(problems).toEqual([]);

  const refusals = await page.evaluate(async () => {
    const refused = (step) =>
      Promise.resolve()
        .then(step)
        .then(
          () => false,
          () => true,
        );
    const ground = getComputedStyle(document.body).display;
    document.head.append(Object.assign(document.createElement('style'), { textContent: 'body { display: none }' }));
    return [
      await refused(() => fetch('data:,')),
      await refused(() => (document.body.innerHTML = '<p>')),
      getComputedStyle(document.body).display === ground,
    ];
  });
  expect(refusals).toEqual([true, true, true]);

  const extensions = ['table', 'autolink', 'strikethrough'].flatMap((name) => ['-e', name]);
  const rendered = execFileSync(program('cmark-gfm'), ['--unsafe', ...extensions], {
    input: comment,
    encoding: 'utf8',
  });
  const shown = await open(`<meta charset="utf-8">${rendered}`);
  const tags = await shown.page.locator('body *').evaluateAll((all) => [...new Set(all.map((each) => each.localName))]);
  expect(tags.sort()).toEqual(['blockquote', 'code', 'details', 'h3', 'li', 'p', 'pre', 'strong', 'summary', 'ul']);
  expect([await shown.count('body > details > pre'), await shown.count('li')]).toEqual([8, 6]);
  const prose = await shown.page.evaluate(() => {
    for (const code of document.querySelectorAll('code')) code.remove();
    return document.body.textContent;
  });
  expect(prose).not.toMatch(/someone|example|heading|`/);
});

test('a thousand resources, by keyboard and pointer, in light and dark', async () => {
  const team = Array.from({ length: 70 }, (_, at) =>
    data(`r${at}`, `input = ${at ? `terraform_data.r${Math.floor((at - 1) / 3)}.id` : 'var.up'}`),
  );
  const calls = Array.from(
    { length: 10 },
    (_, at) => `module "t${at}" {\nsource = "./m"\nup = terraform_data.root.id\n}\n`,
  );
  const { cwd } = await planned(
    { 'main.tf': data('root') + data('gone', 'input = terraform_data.root.id') },
    {
      'main.tf': data('root') + data('pool', 'count = 298\ninput = "needle-${count.index}"') + calls.join(''),
      'm/main.tf': `variable "up" {}\n${team.join('')}`,
    },
  );
  const { page, problems, count } = await open(await printed({ cwd }, 'show', '-html', 'next'));
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const view = () => page.locator('#graph > g').evaluate((scene) => ({ scale: scene.getCTM().a, x: scene.getCTM().e }));
  // Ten modules and the deleted object wait for the root, so they share one arrow.
  expect([await count('.card'), await count('[aria-expanded=false]'), await count('.arrow')]).toEqual([13, 11, 1]);
  expect(await page.textContent('#list summary')).toMatch(
    /^Destroyterraform_data\.gonebecause .* not in configuration$/,
  );

  await press('/');
  await page.keyboard.insertText('NEEDLE-297');
  expect([await page.textContent('#count'), await count('.dimmed')]).toEqual(['1 of 1000 objects match', 12]);
  await press('Tab', 'Tab', 'Tab', 'Tab', 'Enter');
  expect(await page.textContent('.diff .found')).toContain('"needle-297"');
  expect(await page.textContent('.card.chosen title')).toBe('Create terraform_data.pool[297]');
  await page.fill('#search', '');

  await press('Tab', 'g', '0');
  const fitted = await view();
  await press('+', '+');
  const zoomed = await view();
  await press('ArrowLeft');
  expect(zoomed.scale).toBeCloseTo(fitted.scale * 1.69);
  expect((await view()).x).toBeCloseTo(zoomed.x + 80);
  await page.click('#fold');
  await press('g', 'Tab', 'Enter');
  expect(await count('[aria-expanded=true]:focus')).toBe(1);

  await page.click('#unfold');
  expect(await count('.card:not([role])')).toBe(1000);
  const overlaps = await page.locator('.card:not([role]) rect').evaluateAll((all) => {
    const boxes = all.map((each) => each.getBoundingClientRect());
    return boxes.filter((a) =>
      boxes.some((b) => a !== b && a.x < b.right && b.x < a.right && a.y < b.bottom && b.y < a.bottom),
    );
  });
  expect(overlaps).toEqual([]);
  await page.locator('.card', { hasText: 'Create module.t9.terraform_data.r69' }).click();
  expect(await page.textContent('details[open] code')).toBe('module.t9.terraform_data.r69');
  const still = await view();
  await page.mouse.move(900, 400);
  await page.mouse.down();
  await page.mouse.move(1000, 400);
  await page.mouse.up();
  expect((await view()).x).toBeCloseTo(still.x + 100);

  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  expect(await paper()).toBe('rgb(255, 255, 255)');
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await paper()).toBe('rgb(20, 24, 31)');
  await page.click('#theme');
  expect([await paper(), problems]).toEqual(['rgb(255, 255, 255)', []]);
});

test('a Converge file and a deployment have pages, and the SVG is sound', async () => {
  const { cwd, env, declare } = await scene({
    'a.hcl': 'task "a" {\ncheck = "false"\napply = "true"\n}\ntask "b" {\ncheck = "true"\ndepends = ["task.a"]\n}',
  });
  declare(
    { name: 'net', type: 'compute.v1.network', properties: { autoCreateSubnetworks: false } },
    { name: 'wall', type: 'compute.v1.firewall', properties: { network: '$(ref.net.selfLink)' } },
  );
  for (const source of [['a.hcl'], ['a.yaml', '-deployment=demo', '-project=p']]) {
    const { problems, count } = await open(await printed({ cwd, env }, 'show', '-html', ...source));
    expect([await count('.card'), await count('.arrow'), problems]).toEqual([2, 1, []]);
  }
  const { count } = await open(await printed({ cwd }, 'graph', '-format=svg', 'a.hcl'), 'graph.svg');
  expect([await count('parsererror'), await count('.box'), await count('.arrow')]).toEqual([0, 2, 1]);
});
