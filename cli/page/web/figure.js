// The mechanism as objects of three.js, which can be posed at any time.

class Figure {
  /**
   * @param {Results} results
   * @param {Scene} scene
   */
  constructor(results, scene) {
    this.times = results.doubles(scene.times);
    this.root = new THREE.Group();
    this.root.quaternion.setFromUnitVectors(new THREE.Vector3(...scene.up).normalize(), new THREE.Vector3(0, 1, 0));
    this.tracks = scene.tracks.map(stored => ({poses: results.floats(stored), group: new THREE.Group()}));
    for (const {group} of this.tracks) this.root.add(group);
    this.parts = scene.shapes.map(shape => {
      const sizes = shape.size.map(stored => results.doubles(stored));
      const material = new THREE.MeshStandardMaterial({
        color: new THREE.Color(...shape.colour.map(level => level / 255)).convertSRGBToLinear(),
        roughness: 0.45,
        metalness: 0.15,
        transparent: shape.opacity < 1,
        depthWrite: shape.opacity === 1,
        opacity: shape.opacity,
      });
      const mesh = new THREE.Mesh(geometryOf(shape, sizes.map(size => size[0] || 1)), material);
      Object.assign(mesh, {name: shape.name, castShadow: shape.opacity > 0.5, visible: !shape.optional});
      readPose(mesh, shape.pose, 0);
      this.tracks[shape.track].group.add(mesh);
      return {shape, sizes, mesh};
    });
  }

  /** @param {number} time */
  pose(time) {
    const {index, share} = locate(this.times, time);
    const next = new THREE.Object3D();
    for (const {poses, group} of this.tracks) {
      const moves = poses.length > 9;
      readPose(group, poses, moves ? index : 0);
      if (!moves || share === 0) continue;
      readPose(next, poses, index + 1);
      group.position.lerp(next.position, share);
      group.quaternion.slerp(next.quaternion, share);
    }
    for (const {sizes, mesh} of this.parts) {
      mesh.scale.fromArray(sizes.map(size => {
        const between = size.length > 1 && share > 0;
        const value = between ? size[index] + share * (size[index + 1] - size[index]) : size[index] || size[0];
        return Math.max(value, 1e-9);
      }));
    }
    this.root.updateMatrixWorld();
  }

  /**
   * The corners of the box around each shape, at a time. Scenery is left out, unless there is nothing else.
   * @param {number} time
   * @returns {any[]}
   */
  corners(time) {
    this.pose(time);
    const telling = this.parts.filter(({shape}) => !shape.optional && (shape.track > 0 || shape.opacity < 1));
    return (telling.length > 0 ? telling : this.parts).flatMap(({mesh}) => {
      if (!mesh.geometry.boundingBox) mesh.geometry.computeBoundingBox();
      const {min, max} = mesh.geometry.boundingBox;
      return [0, 1, 2, 3, 4, 5, 6, 7].map(bits => mesh.localToWorld(
          new THREE.Vector3(bits & 1 ? max.x : min.x, bits & 2 ? max.y : min.y, bits & 4 ? max.z : min.z)));
    });
  }

  /** The mean place of the moving tracks, as they are posed. */
  centre() {
    const sum = new THREE.Vector3();
    for (const {group} of this.tracks.slice(1)) sum.add(group.getWorldPosition(new THREE.Vector3()));
    return sum.divideScalar(Math.max(1, this.tracks.length - 1));
  }
}

/**
 * @param {any} object
 * @param {ArrayLike<number>} numbers for each pose: its x axis, its y axis and its origin
 * @param {number} index
 */
function readPose(object, numbers, index) {
  const [x, y, origin] = [0, 3, 6].map(at => new THREE.Vector3().fromArray(numbers, 9 * index + at));
  object.position.copy(origin);
  object.quaternion.setFromRotationMatrix(new THREE.Matrix4().makeBasis(x, y, x.clone().cross(y))).normalize();
}
