// Building the page. Text is only ever set as text, so nothing from a model can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @type {(className: string, ...children: (Node | string)[]) => HTMLDivElement} */
const box = (className, ...children) => element('div', {className}, ...children);

/** @type {(className: string, text: string) => HTMLSpanElement} */
const span = (className, text) => element('span', {className}, text);

/** @type {(title: string, ...children: Node[]) => HTMLDivElement} */
const card = (title, ...children) => box('card', ...(title ? [element('h2', {}, title)] : []), ...children);

/**
 * @param {string[]} labels
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
function choice(labels, chosen, choose) {
  const select = element('select');
  select.onchange = () => choose(select.selectedIndex);
  for (const label of labels) select.append(element('option', {}, label));
  select.selectedIndex = chosen;
  return select;
}

/** @param {string} colour */
function swatch(colour) {
  const node = span('swatch', '');
  node.style.background = colour;
  return node;
}

/**
 * Sizes a canvas in CSS pixels, which clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function freshContext(canvas, width, height) {
  Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
  Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
  // This keeps the canvas on the processor, which draws long thin paths far faster than an emulated graphics card.
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', {willReadFrequently: true}));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** @param {number} value */
function formatNumber(value, digits = 6) {
  if (!Number.isFinite(value)) return '–';
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-4 || size >= 1e7) ? rounded.toExponential().replace('e+', 'e') : String(rounded);
}

/** @type {(count: number, noun: string) => string} */
const countOf = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
