import type { Box, Size } from '../drawing/layout.ts';

const MARGIN = 56;
const LARGEST_SCALE = 3;
const LARGEST_FIT = 1.15;
const READABLE_SCALE = 0.8;
const KEY_STEP = 80;
/** A press that moves less is a click. */
const DRAG_PIXELS = 4;
export const ZOOM_STEP = 1.3;

/** Moves and scales a scene inside its frame, by pointer, wheel and keys. */
export class Viewport {
  readonly #frame: HTMLElement;
  readonly #scene: SVGElement;
  size: Size = { width: 0, height: 0 };
  #x = 0;
  #y = 0;
  #scale = 1;

  constructor(frame: HTMLElement, scene: SVGElement) {
    this.#frame = frame;
    this.#scene = scene;
    frame.addEventListener('keydown', (event) => this.#onKey(event));
    frame.addEventListener('pointerdown', (event) => this.#drag(event));
    frame.addEventListener('wheel', (event) => this.#onWheel(event), { passive: false });
  }

  get #fittingScale(): number {
    const { clientWidth, clientHeight } = this.#frame;
    const scales = [(clientWidth - MARGIN) / this.size.width, (clientHeight - 2 * MARGIN) / this.size.height];
    return Math.max(1e-4, Math.min(LARGEST_FIT, ...scales));
  }

  /** If `smallest` does not let it all fit, the left end is shown. */
  fit(smallest: number = 0): void {
    const { clientWidth, clientHeight } = this.#frame;
    this.#scale = Math.max(smallest, this.#fittingScale);
    this.#x = Math.max(MARGIN / 2, (clientWidth - this.size.width * this.#scale) / 2);
    this.#y = (clientHeight - this.size.height * this.#scale) / 2;
    this.#move(0, 0);
  }

  zoom(factor: number, x: number = this.#frame.clientWidth / 2, y: number = this.#frame.clientHeight / 2): void {
    const scale = Math.min(LARGEST_SCALE, Math.max(this.#fittingScale / 2, this.#scale * factor));
    const growth = scale / this.#scale - 1;
    this.#scale = scale;
    this.#move((this.#x - x) * growth, (this.#y - y) * growth);
  }

  /** Brings an element of the scene to the middle, unless it can already be read. */
  reveal(element: Element): void {
    const [box, frame] = [element.getBoundingClientRect(), this.#frame.getBoundingClientRect()];
    const inside = box.left > frame.left && box.right < frame.right && box.top > frame.top && box.bottom < frame.bottom;
    if (inside && this.#scale > READABLE_SCALE / 2) return;
    const middle = ({ x, y, width, height }: Box): [number, number] => [x + width / 2, y + height / 2];
    const [[x, y], [toX, toY]] = [middle(box), middle(frame)];
    this.#move(toX - x, toY - y);
    if (this.#scale < READABLE_SCALE) this.zoom(READABLE_SCALE / this.#scale);
  }

  /** Keeps a thing still while the scene is rebuilt around it. */
  hold(before: Element, rebuild: () => Element): void {
    const old = before.getBoundingClientRect();
    const now = rebuild().getBoundingClientRect();
    this.#move(old.x - now.x, old.y - now.y);
  }

  #move(x: number, y: number): void {
    this.#x += x;
    this.#y += y;
    this.#scene.setAttribute('transform', `translate(${this.#x} ${this.#y}) scale(${this.#scale})`);
    this.#scene.classList.toggle('far', this.#scale < READABLE_SCALE / 2);
  }

  #onWheel(event: WheelEvent): void {
    event.preventDefault();
    const { x, y } = this.#frame.getBoundingClientRect();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    this.zoom(Math.exp(-pixels / 400), event.clientX - x, event.clientY - y);
  }

  #onKey(event: KeyboardEvent): void {
    const action = new Map([
      ['ArrowLeft', () => this.#move(KEY_STEP, 0)],
      ['ArrowRight', () => this.#move(-KEY_STEP, 0)],
      ['ArrowUp', () => this.#move(0, KEY_STEP)],
      ['ArrowDown', () => this.#move(0, -KEY_STEP)],
      ['+', () => this.zoom(ZOOM_STEP)],
      ['=', () => this.zoom(ZOOM_STEP)],
      ['-', () => this.zoom(1 / ZOOM_STEP)],
      ['0', () => this.fit()],
    ]).get(event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #drag(press: PointerEvent): void {
    if (press.button !== 0 || !press.isPrimary) return;
    const ended = new AbortController();
    let last = press;
    const follow = (event: PointerEvent): void => {
      const [x, y] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (!event.isPrimary || (last === press && Math.hypot(x, y) < DRAG_PIXELS)) return;
      // With the pointer captured, the release is no click on a box.
      this.#frame.setPointerCapture(event.pointerId);
      this.#move(x, y);
      last = event;
    };
    addEventListener('pointermove', follow, { signal: ended.signal });
    for (const name of ['pointerup', 'pointercancel'])
      addEventListener(name, () => ended.abort(), { signal: ended.signal });
  }
}
