// The graph of bodies and joints, with each loop coloured by how it is solved.

const CLOSED_FORM = '#1f9d6b';
const ITERATED = '#e8862e';
const UNREMARKABLE = '#8a94a6';
/** @type {Object<string, string>} */
const JOINT_LETTERS = {'revolute': 'R', 'prismatic': 'P', 'ball': 'S', 'rod': 'D', 'point on a line': 'L', 'free': 'F'};

/**
 * @param {string} tag
 * @param {Object<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * Stress majorisation (Gansner, Koren and North, 2004): distances on the page approach those in the graph.
 * @param {number} count of bodies
 * @param {Joint[]} joints
 */
function layOut(count, joints) {
  /** @type {number[][]} */
  const neighbours = Array.from({length: count}, () => []);
  for (const {from, to} of joints) {
    neighbours[from].push(to);
    neighbours[to].push(from);
  }
  const distances = neighbours.map((_, source) => {
    const distance = new Map([[source, 0]]);
    for (const [body, steps] of distance) {
      for (const next of neighbours[body]) if (!distance.has(next)) distance.set(next, steps + 1);
    }
    return neighbours.map((_, body) => distance.get(body) || 2);
  });
  const places = distances[0].map((depth, body) => {
    const angle = 2 * Math.PI * body / count;
    return body === 0 ? [0, 0] : [depth * Math.cos(angle), depth * Math.sin(angle)];
  });
  for (let round = 0; round < Math.min(300, 1e7 / count ** 2); ++round) {
    places.forEach((place, i) => {
      let [x, y, total] = [0, 0, 0];
      places.forEach(([otherX, otherY], j) => {
        if (i === j) return;
        const weight = distances[i][j] ** -2;
        const stretch = distances[i][j] / (Math.hypot(place[0] - otherX, place[1] - otherY) || 1);
        x += weight * (otherX + stretch * (place[0] - otherX));
        y += weight * (otherY + stretch * (place[1] - otherY));
        total += weight;
      });
      if (total > 0) place.splice(0, 2, x / total, y / total);
    });
  }
  return places;
}

/**
 * As in a kinematic diagram, the ground appears at each of its joints if it has too many to draw to one point.
 * @param {Structure['mechanism']} mechanism
 */
function withGroundApart(mechanism) {
  if (mechanism.joints.filter(({from, to}) => from === 0 || to === 0).length <= 4) return mechanism;
  const bodies = [...mechanism.bodies];
  let uses = 0;
  const own = (/** @type {number} */ body) => body === 0 && uses++ > 0 ? bodies.push(bodies[0]) - 1 : body;
  return {bodies, joints: mechanism.joints.map(joint => ({...joint, from: own(joint.from), to: own(joint.to)}))};
}

/**
 * @param {Structure['mechanism']} mechanism
 * @param {Loop[]} loops
 */
function drawGraph(mechanism, loops) {
  const {bodies, joints} = withGroundApart(mechanism);
  // The drawing grows with the graph, so that its text keeps its size.
  const growth = Math.sqrt(Math.max(bodies.length, joints.length, 9) / 20);
  const [width, height] = [800 * growth, 500 * growth];
  const unscaled = layOut(bodies.length, joints);
  const [xs, ys] = [[width, 80], [height, 30]].map(([length, margin], axis) => {
    const values = unscaled.map(place => place[axis]);
    const [least, greatest] = [Math.min(...values), Math.max(...values)];
    const scale = (length - 2 * margin) / Math.max(greatest - least, 1);
    return values.map(value => length / 2 + scale * (value - (least + greatest) / 2));
  });
  const places = xs.map((x, body) => [x, ys[body]]);
  const endsOf = (/** @type {Joint} */ {from, to}) => [Math.min(from, to), Math.max(from, to)];
  const edges = joints.map(joint => {
    const [[x1, y1], [x2, y2]] = endsOf(joint).map(body => places[body]);
    const twins = joints.filter(other => String(endsOf(other)) === String(endsOf(joint)));
    const bow = 0.4 * (twins.indexOf(joint) - (twins.length - 1) / 2);
    const [x, y] = [(x1 + x2 + bow * (y2 - y1)) / 2, (y1 + y2 - bow * (x2 - x1)) / 2];
    const own = loops.filter(loop => loop.joints.includes(joint.name));
    const stroke = own.length === 0 ? UNREMARKABLE : own.every(loop => loop.closed_form) ? CLOSED_FORM : ITERATED;
    const d = `M${x1} ${y1}Q${2 * x - (x1 + x2) / 2} ${2 * y - (y1 + y2) / 2} ${x2} ${y2}`;
    return svg('g', {}, svg('title', {}, `${joint.name}: ${joint.kind}${joint.cut ? ', cut' : ''}`),
        svg('path', {d, stroke, 'fill': 'none', 'stroke-width': 2.5, 'stroke-dasharray': joint.cut ? '6 5' : 'none'}),
        svg('circle', {cx: x, cy: y, r: 9, fill: stroke}),
        svg('text', {x, y: y + 4, class: 'letter'}, JOINT_LETTERS[joint.kind] || '·'),
        svg('text', {x, y: y + 22, fill: '#667085'}, joints.length <= 12 ? joint.name : ''));
  });
  const vertices = places.map(([x, y], body) => svg('g', {},
      svg('rect', {x: x - 8, y: y - 8, width: 16, height: 16, fill: bodies[body] === bodies[0] ? INK : PALETTE[0]}),
      svg('text', {'x': x, 'y': y - 14, 'font-weight': 600}, bodies[body])));
  return {edges, node: box('graph', svg('svg', {width, height}, ...edges, ...vertices))};
}

/** @param {Structure} structure */
function mechanismCard({mechanism, loops, degrees_of_freedom: freedom}) {
  const {edges, node} = drawGraph(mechanism, loops);
  const emphasise = (/** @type {Loop | null} */ loop) => mechanism.joints.forEach((joint, i) => {
    edges[i].classList.toggle('dim', loop !== null && !loop.joints.includes(joint.name));
  });
  const list = box('loops', ...mechanism.notes.map(note => box('muted', note)));
  loops.forEach((loop, index) => {
    const entry = box('loop',
        element('b', {}, `Loop ${index + 1}: ${loop.kind}, ${loop.closed_form ? 'closed form' : 'iterated'}`),
        element('ol', {}, ...loop.steps.map(step => element('li', {}, step))), box('muted', loop.reason));
    entry.style.borderColor = loop.closed_form ? CLOSED_FORM : ITERATED;
    entry.onmouseenter = () => emphasise(loop);
    entry.onmouseleave = () => emphasise(null);
    list.append(entry);
  });
  const kinds = Object.entries(JOINT_LETTERS).filter(([kind]) => mechanism.joints.some(joint => joint.kind === kind))
      .map(([kind, letter]) => `${letter} ${kind}`);
  const key = box('legend muted', element('span', {}, swatch(CLOSED_FORM), 'closed form'),
      element('span', {}, swatch(ITERATED), 'iterated'), element('span', {}, swatch(UNREMARKABLE), 'in no loop'),
      span('', 'dashed: cut from the spanning tree'), span('', kinds.join(', ')));
  const title = `Bodies and joints: ${countOf(freedom, 'degree')} of freedom, ${countOf(loops.length, 'loop')}`;
  return Object.assign(card(title, key, box('split', node, list)), {className: 'card wide'});
}
