// The geometry of the Modelica Standard Library's shapes. Each runs from x = 0 to 1, and is 1 wide and 1 high.

/** @param {any} outline a THREE.Shape in the plane of width and height */
function extruded(outline) {
  return new THREE.ExtrudeBufferGeometry(outline, {depth: 1, bevelEnabled: false, curveSegments: 24})
      .rotateZ(Math.PI / 2).rotateY(Math.PI / 2);
}

/** @param {number} topDiameter */
function cone(topDiameter) {
  return new THREE.CylinderBufferGeometry(topDiameter / 2, 0.5, 1, 36).rotateZ(-Math.PI / 2).translate(0.5, 0, 0);
}

/** @param {number} innerDiameter */
function pipe(innerDiameter) {
  if (innerDiameter <= 0) return cone(1);
  const inner = Math.min(innerDiameter, 0.99) / 2;
  // Each corner twice, so that its edge stays sharp.
  const corners = [[inner, 0], [0.5, 0], [0.5, 0], [0.5, 1], [0.5, 1], [inner, 1], [inner, 1], [inner, 0]];
  return new THREE.LatheBufferGeometry(corners.map(([r, x]) => new THREE.Vector2(r, x)), 56).rotateZ(-Math.PI / 2);
}

/** @param {number} teeth negative for an internal gear */
function gearwheel(teeth) {
  const count = Math.min(Math.max(Math.round(Math.abs(teeth)), 6), 300);
  const rim = Array.from({length: 4 * count}, (_, i) => {
    const radius = 0.5 + (i % 4 < 2 ? 1 : -1) * Math.min(0.06, 1 / count);
    return new THREE.Vector2(radius, 0).rotateAround(new THREE.Vector2(), i * Math.PI / (2 * count));
  });
  if (teeth >= 0) return extruded(new THREE.Shape(rim));
  const ring = new THREE.Shape().absarc(0, 0, 0.62, 0, 2 * Math.PI);
  ring.holes.push(new THREE.Path(rim));
  return extruded(ring);
}

/**
 * A bar with round ends, which reach beyond its length.
 * @param {number[]} size
 */
function beam([length, width]) {
  const outline = new THREE.Shape().absarc(0, 0, width / 2, Math.PI / 2, -Math.PI / 2)
      .absarc(length, 0, width / 2, -Math.PI / 2, Math.PI / 2);
  return new THREE.ExtrudeBufferGeometry(outline, {depth: 1, bevelEnabled: false})
      .translate(0, 0, -0.5).scale(1 / length, 1 / width, 1);
}

/**
 * Its width is the coil's radius, and its height the wire's diameter.
 * @param {number} windings
 * @param {number[]} size
 */
function spring(windings, [length, radius, wire]) {
  const turns = Math.min(Math.max(windings, 1), 100);
  const helix = new THREE.Curve();
  helix.getPoint = (/** @type {number} */ t) => {
    const angle = 2 * Math.PI * turns * t;
    return new THREE.Vector3(length * t, radius * Math.cos(angle), radius * Math.sin(angle));
  };
  helix.arcLengthDivisions = 1;
  return new THREE.TubeBufferGeometry(helix, Math.ceil(24 * turns), wire / 2, 8)
      .scale(1 / length, 1 / radius, 1 / wire);
}

/**
 * @param {Shape} shape
 * @param {number[]} size at the start, none of it zero
 */
function geometryOf({type, extra}, size) {
  switch (type) {
    case 'sphere': return new THREE.SphereBufferGeometry(0.5, 24, 16).translate(0.5, 0, 0);
    case 'cylinder': return cone(1);
    case 'cone': return cone(extra);
    case 'pipe':
    case 'pipecylinder': return pipe(extra);
    case 'gearwheel': return gearwheel(extra);
    case 'beam': return beam(size);
    case 'spring': return spring(extra, size);
    default: return new THREE.BoxBufferGeometry(1, 1, 1).translate(0.5, 0, 0);
  }
}
