// The 3D view: a camera that orbits, light and a floor. It draws only when something changes.

/**
 * @param {Results} results
 * @param {Scene} scene
 * @param {Clock} clock
 */
function animation(results, scene, clock) {
  const canvas = element('canvas');
  const context = canvas.getContext('webgl', {antialias: true, alpha: true, preserveDrawingBuffer: true});
  if (!context) return box('card animation', box('over', 'The animation needs WebGL, which is turned off.'));
  const renderer = new THREE.WebGLRenderer({canvas, context});
  Object.assign(renderer, {gammaOutput: true, gammaFactor: 2.2});
  Object.assign(renderer.shadowMap, {enabled: true, type: THREE.PCFSoftShadowMap});
  renderer.setPixelRatio(devicePixelRatio);

  const figure = new Figure(results, scene);
  const {inView, whole, follows} = surveyMotion(figure, clock.range);
  const near = new THREE.Box3().setFromPoints(inView);
  const radius = near.getSize(new THREE.Vector3()).length() / 2 || 1;
  const sun = sunFor(radius);
  const world = new THREE.Scene();
  const floor = floorFor(whole.min.y - 0.01 * radius, radius);
  world.add(figure.root, sun, sun.target, new THREE.HemisphereLight(0xffffff, 0x8a93a3, 0.85), floor.group);
  const camera = new THREE.PerspectiveCamera(30, 1, radius / 20, radius * 200);
  const controls = new THREE.OrbitControls(camera, canvas);
  controls.screenSpacePanning = true;
  near.getCenter(controls.target);
  const size = near.getSize(new THREE.Vector3());
  const direction = (size.x >= size.z ? new THREE.Vector3(0.9, 0.45, 1) : new THREE.Vector3(1, 0.45, 0.9)).normalize();
  camera.position.copy(controls.target).add(direction);
  camera.add(new THREE.DirectionalLight(0xffffff, 0.35));
  world.add(camera);

  let requested = false;
  const render = () => {
    if (requested) return;
    requested = true;
    requestAnimationFrame(() => {
      requested = false;
      floor.moveUnder(controls.target);
      sun.target.position.copy(controls.target);
      sun.position.set(0.5, 3, 0.8).multiplyScalar(radius).add(controls.target);
      renderer.render(world, camera);
    });
  };
  figure.pose(clock.time);
  let centre = figure.centre();
  clock.listeners.push(() => {
    figure.pose(clock.time);
    const shift = centre.negate().add(centre = figure.centre());
    if (follows) [camera.position, controls.target].forEach(place => place.add(shift));
    render();
  });
  controls.addEventListener('change', render);

  const name = span('', '');
  canvas.onmousemove = event => {
    const ray = new THREE.Raycaster();
    ray.setFromCamera({x: 2 * event.offsetX / canvas.clientWidth - 1, y: 1 - 2 * event.offsetY / canvas.clientHeight},
        camera);
    const [hit] = event.buttons ? [] : ray.intersectObjects(figure.parts.map(part => part.mesh));
    name.textContent = hit ? hit.object.name : '';
  };
  const masses = figure.parts.filter(part => part.shape.optional);
  const tick = element('input', {type: 'checkbox'});
  tick.onchange = () => {
    for (const {mesh} of masses) mesh.visible = tick.checked;
    render();
  };
  const top = box('over', name, element('label', {className: 'muted', hidden: masses.length === 0}, tick, ' Inertias'));
  const bottom = box('over hint', 'Drag to orbit, scroll to zoom, right-drag to pan');
  top.style.top = bottom.style.bottom = '8px';
  const node = box('card animation', canvas, top, bottom);

  let framed = false;
  new ResizeObserver(() => {
    if (node.clientWidth === 0 || node.clientHeight === 0) return;
    renderer.setSize(node.clientWidth, node.clientHeight);
    camera.aspect = node.clientWidth / node.clientHeight;
    camera.updateProjectionMatrix();
    if (!framed) backAway(camera, controls.target, inView);
    framed = true;
    controls.update();
    render();
  }).observe(node);
  return node;
}

/**
 * The camera takes in the whole motion, or follows a mechanism that travels far, such as a car.
 * @param {Figure} figure
 * @param {Interval} range
 */
function surveyMotion(figure, [from, to]) {
  const LOOKS = 23;
  const looks = Array.from({length: LOOKS + 1}, (_, i) => figure.corners(from + (to - from) * i / LOOKS));
  const [start, whole] = [looks[0], looks.flat()].map(points => new THREE.Box3().setFromPoints(points));
  const follows = whole.getSize(new THREE.Vector3()).length() > 4 * start.getSize(new THREE.Vector3()).length();
  return {inView: follows ? looks[0] : looks.flat(), whole, follows};
}

/**
 * Moves the camera along its line of sight until it sees all the points.
 * @param {any} camera
 * @param {any} target
 * @param {any[]} points
 */
function backAway(camera, target, points) {
  camera.lookAt(target);
  const toCamera = camera.quaternion.clone().inverse();
  const slope = 0.98 * Math.tan(camera.fov * Math.PI / 360);
  const distance = points.reduce((most, point) => {
    const {x, y, z} = point.clone().sub(target).applyQuaternion(toCamera);
    return Math.max(most, z + Math.max(Math.abs(x) / camera.aspect, Math.abs(y)) / slope);
  }, 2 * camera.near);
  camera.position.set(0, 0, distance).applyQuaternion(camera.quaternion).add(target);
}

/** @param {number} radius */
function sunFor(radius) {
  const sun = new THREE.DirectionalLight(0xffffff, 0.7);
  sun.castShadow = true;
  sun.shadow.mapSize.set(1024, 1024);
  const reach = 1.3 * radius;
  Object.assign(sun.shadow.camera, {left: -reach, right: reach, top: reach, bottom: -reach, near: 0, far: 8 * radius});
  return sun;
}

/**
 * A grid of round spacing, which catches the shadows. It moves by whole cells, so it seems to stand still.
 * @param {number} height
 * @param {number} radius
 */
function floorFor(height, radius) {
  const spacing = 10 ** Math.ceil(Math.log10(radius / 12));
  const cells = 2 * Math.ceil(1.3 * radius / spacing);
  const shade = new THREE.Mesh(new THREE.PlaneBufferGeometry(4 * radius, 4 * radius).rotateX(-Math.PI / 2),
      new THREE.ShadowMaterial({opacity: 0.13, depthWrite: false}));
  shade.receiveShadow = true;
  const group = new THREE.Group().add(shade, new THREE.GridHelper(cells * spacing, cells, 0x8e98a8, 0x8e98a8));
  const snap = (/** @type {number} */ place) => spacing * Math.round(place / spacing);
  return {group, moveUnder: (/** @type {any} */ point) => group.position.set(snap(point.x), height, snap(point.z))};
}
