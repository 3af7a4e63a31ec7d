// Tables of text, which a click on a heading sorts.

/** @param {TextTable} table */
function tableCard({title, rows}) {
  const BATCH = 300;
  if (rows.length === 0) return box('card wide muted', title);
  const [header, ...body] = rows;
  const bodyNode = element('tbody');
  const addRows = () => {
    for (const row of body.slice(bodyNode.rows.length, bodyNode.rows.length + BATCH)) {
      const cells = row.map(cell => element('td', {className: cell.length > 28 ? 'text' : ''}, cell));
      bodyNode.append(element('tr', {}, ...cells));
    }
  };
  let order = {column: -1, sign: 1};
  const sortBy = (/** @type {number} */ column) => {
    order = {column, sign: column === order.column ? -order.sign : 1};
    body.sort((a, b) => order.sign * compareCells(a[column] || '', b[column] || ''));
    bodyNode.replaceChildren();
    addRows();
  };
  const headings = header.map((text, column) => element('th', {onclick: () => sortBy(column)}, text));
  const scroll = box('scroll', element('table', {}, element('thead', {}, element('tr', {}, ...headings)), bodyNode));
  scroll.onscroll = () => {
    if (scroll.scrollTop + 2 * scroll.clientHeight > scroll.scrollHeight) addRows();
  };
  addRows();
  return card(title, scroll);
}

/**
 * Numbers by value, and then texts.
 * @param {string} a
 * @param {string} b
 */
function compareCells(a, b) {
  const [x, y] = [parseFloat(a), parseFloat(b)];
  return Number(isNaN(x)) - Number(isNaN(y)) || x - y || a.localeCompare(b);
}
