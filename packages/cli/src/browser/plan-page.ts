// The script of the page that `show -html` writes.
import type { PageData } from '../report/model.ts';
import { byId } from './elements.ts';
import { List } from './list.ts';
import { Picture } from './picture.ts';
import { ZOOM_STEP } from './viewport.ts';

const FOCUS_KEYS: Readonly<Record<string, string>> = { '/': 'search', g: 'graph' };

const data = JSON.parse(byId('data').textContent) as PageData;
const picture: Picture = new Picture(data, (entry) => {
  picture.choose(entry);
  list.open(entry);
});
const list = new List(
  data,
  (entry) => picture.choose(entry),
  (entries) => picture.match(entries),
);

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
}

const buttons: Readonly<Record<string, () => void>> = {
  'zoom-in': () => picture.viewport.zoom(ZOOM_STEP),
  'zoom-out': () => picture.viewport.zoom(1 / ZOOM_STEP),
  fit: () => picture.viewport.fit(),
  fold: () => picture.foldAll(true),
  unfold: () => picture.foldAll(false),
  theme: switchTheme,
};
for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener('click', action);

addEventListener('keydown', (event) => {
  if (event.target === byId('search') || event.ctrlKey || event.metaKey) return;
  const target = FOCUS_KEYS[event.key];
  if (!target) return;
  event.preventDefault();
  byId(target).focus();
});
