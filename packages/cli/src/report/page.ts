// One file that needs no other. Its policy lets only its own script and style sheet run, and allows no request.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { markupText } from '../render/markup.ts';
import type { PageData } from './model.ts';

/** bundle.mjs builds these from src/browser, and puts them beside the chunks. */
function asset(name: string): { text: string; source: string } {
  const text = readFileSync(new URL(name, import.meta.url), 'utf8');
  return { text, source: `'sha256-${createHash('sha256').update(text).digest('base64')}'` };
}

export function pageOf(data: PageData): string {
  const [script, style] = [asset('plan-page.js'), asset('plan-page.css')];
  const policy = [
    "default-src 'none'",
    `script-src ${script.source}`,
    `style-src ${style.source}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  const summary = markupText(data.summary);
  const caution = data.caution ? `<p id="caution">${markupText(data.caution)}</p>` : '';
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${summary}</title>
<style>${style.text}</style>
</head>
<body>
<header>
<div><h1>${summary}</h1><p>${markupText(['clusterkit', ...data.facts].join(' · '))}</p></div>
${caution}
<button id="theme">Light or dark</button>
</header>
<noscript>The graph and the diffs need JavaScript. "clusterkit show" prints them as text.</noscript>
<main>
<section id="changes" aria-label="Changes">
<input id="search" type="search" placeholder="Search names and diffs  ( / )" aria-label="Search names and diffs">
<div id="kinds" role="group" aria-label="Actions to list"></div>
<p id="count" role="status"></p>
<div id="list"></div>
</section>
<section id="picture" aria-label="Graph">
<div id="tools">
<button id="zoom-out" aria-label="Zoom out">−</button><button id="zoom-in" aria-label="Zoom in">+</button>
<button id="fit">Fit</button><button id="unfold">Unfold all</button><button id="fold">Fold all</button>
</div>
<svg id="graph" tabindex="0" role="group" aria-label="Graph. Arrow keys move, plus and minus zoom, and 0 fits."></svg>
<p id="hint">An arrow points at what comes first. Drag or use the arrow keys to move; scroll, + or − to zoom.
<b id="tangled" hidden>Where they are too many to draw, arrows are left out.</b></p>
</section>
</main>
<script id="data" type="application/json">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script>${script.text}</script>
</body>
</html>
`;
}
