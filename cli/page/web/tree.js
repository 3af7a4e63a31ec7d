// The searchable tree of variables. A branch is built when it opens, so a large model costs nothing up front.

/**
 * A dot inside quotes or parentheses separates nothing.
 * @param {string} name
 */
const partsOf = name => name.match(/(?:'(?:\\.|[^'\\])*'|\(.*\)|[^.])+/g) || [name];

class VariableTree {
  /**
   * @param {Signal[]} signals
   * @param {(signal: number) => boolean} isPlotted
   * @param {(signal: number, overlay: boolean) => void} toggle
   */
  constructor(signals, isPlotted, toggle) {
    this.signals = signals;
    this.isPlotted = isPlotted;
    this.toggle = toggle;
    this.parts = signals.map(signal => partsOf(signal.name));
    this.node = box('tree');
    this.search = element('input', {type: 'search', placeholder: 'Search variables', oninput: () => this.show()});
    this.show();
  }

  show() {
    const MOST_MATCHES = 500;
    const words = this.search.value.toLowerCase().split(' ').filter(Boolean);
    const matches = [...this.signals.keys()].filter(index => {
      const {name, description} = this.signals[index];
      return words.every(word => `${name} ${description}`.toLowerCase().includes(word));
    });
    this.node.replaceChildren();
    if (words.length === 0) {
      this.fill(this.node, matches, 0);
      return;
    }
    this.node.append(...matches.slice(0, MOST_MATCHES).map(index => this.leaf(index, this.signals[index].name)));
    if (matches.length > MOST_MATCHES) this.node.append(span('muted', `and ${matches.length - MOST_MATCHES} more`));
    if (matches.length === 0) this.node.append(span('muted', 'No match. --vars adds variables to a page.'));
  }

  /**
   * @param {HTMLElement} parent
   * @param {number[]} members
   * @param {number} depth
   */
  fill(parent, members, depth) {
    /** @type {Map<string, number[]>} */
    const branches = new Map();
    for (const index of members) {
      const part = this.parts[index][depth];
      const branch = branches.get(part);
      if (this.parts[index].length === depth + 1) parent.append(this.leaf(index, part));
      else if (branch) branch.push(index);
      else branches.set(part, [index]);
    }
    for (const [part, branch] of branches) {
      const details = element('details', {open: branch.some(this.isPlotted)}, element('summary', {}, part));
      details.addEventListener('toggle', () => this.fill(details, branch, depth + 1), {once: true});
      parent.append(details);
    }
  }

  /**
   * @param {number} index
   * @param {string} text
   */
  leaf(index, text) {
    const {name, description, unit} = this.signals[index];
    const tick = element('input', {type: 'checkbox', checked: this.isPlotted(index)});
    tick.onclick = event => this.toggle(index, event.shiftKey);
    return element('label', {title: `${name}\n${description}`.trim()}, tick, text, span('muted', unit));
  }
}
