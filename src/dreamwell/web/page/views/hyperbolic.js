// The Poincaré disk. A point is a complex number inside the unit circle, as [x, y].

export const length = ([x, y]) => Math.hypot(x, y);

/** The point after the isometry that takes `centre` to the middle: (z − c) / (1 − c̄z). */
export function seenFrom([cx, cy], [x, y]) {
  const [a, b] = [x - cx, y - cy];
  const [c, d] = [1 - cx * x - cy * y, cy * x - cx * y];
  const square = c * c + d * d;
  return [(a * c + b * d) / square, (b * c - a * d) / square];
}

/** The point with its hyperbolic distance from the middle multiplied. */
export function scaled(point, factor) {
  const radius = length(point);
  const wanted = Math.tanh(factor * Math.atanh(Math.min(radius, 1 - 1e-15)));
  return radius ? point.map((part) => (part * wanted) / radius) : point;
}

/** A fraction of the way along the geodesic. */
export function between(from, to, fraction) {
  return seenFrom([-from[0], -from[1]], scaled(seenFrom(from, to), fraction));
}

/** An SVG path for the geodesic: an arc of the circle that meets the rim at right angles. */
export function geodesic([ax, ay], [bx, by], size) {
  const [start, end] = [`M${ax * size} ${ay * size}`, `${bx * size} ${by * size}`];
  const cross = ax * by - ay * bx;
  if (Math.abs(cross) < 1e-4) return `${start}L${end}`;
  const [p, q] = [(1 + ax * ax + ay * ay) / 2, (1 + bx * bx + by * by) / 2];
  const centre = [(p * by - q * ay) / cross, (q * ax - p * bx) / cross];
  const radius = size * Math.sqrt(length(centre) ** 2 - 1);
  return `${start}A${radius} ${radius} 0 0 ${cross > 0 ? 0 : 1} ${end}`;
}
