// The incidence matrix in block lower triangular form, beside its equations.

/** @param {Sorted} sorted */
function incidenceCard({blocks, unknowns, equations, reads}) {
  const SIDE = 560;
  const LISTED = 26;
  /** @type {Object<string, string>} */
  const colours = {
    'assignment': PALETTE[0], 'linear': PALETTE[4], 'closed form': CLOSED_FORM, 'Newton': ITERATED, 'unused': '#b8c0cc',
  };
  const count = equations.length;
  const methods = blocks.flatMap(block => Array(block.size).fill(block.method));
  const canvas = element('canvas', {className: 'matrix'});
  const list = box('equations');
  let view = {row: 0, column: 0, span: count};
  let cursor = {row: 0, column: 0};

  const draw = () => {
    const context = freshContext(canvas, SIDE, SIDE);
    const cell = SIDE / view.span;
    /** @type {(row: number, column: number, size: number) => void} */
    const fill = (row, column, size) => {
      const side = Math.max(size * cell - (cell > 5 ? 1 : 0), 1.5);
      context.fillRect((column - view.column) * cell, (row - view.row) * cell, side, side);
    };
    context.fillStyle = '#e3edfc';
    context.fillRect(0, (cursor.row - view.row) * cell, SIDE, Math.max(cell, 1));
    context.globalAlpha = 0.16;
    blocks.reduce((first, {method, size}) => {
      context.fillStyle = colours[method];
      fill(first, first, size);
      return first + size;
    }, 0);
    context.globalAlpha = 1;
    reads.forEach((columns, row) => {
      context.fillStyle = colours[methods[row]];
      for (const column of columns) fill(row, column, 1);
    });

    const first = Math.max(0, Math.min(cursor.row - LISTED / 2, count - LISTED));
    const place = `Row ${cursor.row + 1}; column ${cursor.column + 1} is ${unknowns[cursor.column]}`;
    list.replaceChildren(element('b', {}, place));
    equations.slice(first, first + LISTED).forEach((equation, i) => {
      const line = box(first + i === cursor.row ? 'current' : '', equation);
      line.style.borderColor = colours[methods[first + i]];
      list.append(line);
    });
  };
  /** @type {(row: number, column: number, span: number) => void} */
  const moveTo = (row, column, span) => {
    const within = (/** @type {number} */ first) => Math.max(0, Math.min(first, count - span));
    view = {row: within(row), column: within(column), span};
  };
  canvas.onmousemove = event => {
    const perPixel = view.span / SIDE;
    const dragged = event.buttons ? perPixel : 0;
    moveTo(view.row - event.movementY * dragged, view.column - event.movementX * dragged, view.span);
    const index = (/** @type {number} */ at) => Math.max(0, Math.min(Math.floor(at), count - 1));
    cursor = {row: index(view.row + event.offsetY * perPixel), column: index(view.column + event.offsetX * perPixel)};
    draw();
  };
  canvas.onwheel = event => {
    event.preventDefault();
    const span = Math.min(count, Math.max(12, view.span * (event.deltaY > 0 ? 1.3 : 1 / 1.3)));
    const shift = (view.span - span) / SIDE;
    moveTo(view.row + event.offsetY * shift, view.column + event.offsetX * shift, span);
    draw();
  };
  draw();

  const used = Object.keys(colours).filter(method => methods.includes(method));
  const key = box('legend muted', ...used.map(method => element('span', {}, swatch(colours[method]), method)),
      span('', 'scroll to zoom, drag to pan'));
  const title = `Order of solution: ${countOf(count, 'equation')} in ${countOf(blocks.length, 'block')}`;
  return Object.assign(card(title, key, box('split', canvas, list)), {className: 'card wide'});
}
