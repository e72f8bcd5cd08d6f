/* Labels on a plot that cover neither each other, nor its marks, nor its lines. */

const LABEL_HEIGHT = 14;
const LABEL_DISTANCES = [9, 22, 36, 52, 70, 90];
/* Right, left, then the corners, then above and below. */
const LABEL_DIRECTIONS = [[1, 0], [-1, 0], [1, 1], [-1, -1], [1, -1], [-1, 1], [0, -1], [0, 1]];

const overlaps = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const boxAround = ([x, y], radius) => ({
  left: x - radius,
  right: x + radius,
  top: y - radius,
  bottom: y + radius,
});

/* Points at most `step` pixels apart, from one end of a line to the other. */
function pointsAlong([x1, y1], [x2, y2], step) {
  const count = Math.max(1, Math.ceil(Math.hypot(x2 - x1, y2 - y1) / step));
  const [across, down] = [(x2 - x1) / count, (y2 - y1) / count];
  return indices(count + 1).map((k) => [x1 + across * k, y1 + down * k]);
}

/* Tell it of every mark and line first. Then add the labels, the most important first. */
class Labels {
  constructor(plot) {
    this.plot = plot;
    this.marks = [];
    this.labels = [];
  }

  avoidMark(point, radius) {
    this.marks.push(boxAround(point, radius));
  }

  avoidLine(from, to) {
    for (const point of pointsAlong(from, to, 3)) this.avoidMark(point, 2);
  }

  isFree(box) {
    const { left, right, top, bottom } = this.plot;
    const isInside = box.left > left && box.right < right && box.top >= top && box.bottom < bottom;
    const isHit = (other) => overlaps(box, other);
    return isInside && !this.labels.some(isHit) && !this.marks.some(isHit);
  }

  /* The places for a label of this width, the nearest first. `near` faces the anchor. */
  *places(anchors, width, directions) {
    for (const distance of LABEL_DISTANCES)
      for (const [across, down] of directions)
        for (const anchor of anchors) {
          const reach = distance / Math.hypot(across, down);
          const near = [anchor[0] + across * reach, anchor[1] + down * reach];
          const left = near[0] - (width * (1 - across)) / 2;
          const top = near[1] - (LABEL_HEIGHT * (1 - down)) / 2;
          const box = { left, right: left + width, top, bottom: top + LABEL_HEIGHT };
          yield { anchor, near, box, isFar: distance > LABEL_DISTANCES[0] };
        }
  }

  /* Beside any of the anchors, or further off with a line to it. With no room, it is left out. */
  add(text, kind, anchors, directions = LABEL_DIRECTIONS) {
    const element = this.plot.add("text", { class: `label ${kind}` }, text);
    const crossesLabel = (point) => this.labels.some((box) => overlaps(box, boxAround(point, 1)));
    for (const place of this.places(anchors, element.getComputedTextLength() + 4, directions)) {
      const { anchor, near, box, isFar } = place;
      if (!this.isFree(box) || (isFar && pointsAlong(anchor, near, 3).some(crossesLabel))) continue;
      this.labels.push(box);
      populate(element, { x: box.left + 2, y: box.bottom - 3 }, []);
      if (!isFar) return;
      this.plot.line("pointer", ...pointsAlong(anchor, near, 6)[1], ...near);
      return this.avoidLine(anchor, near);
    }
    element.remove();
  }
}
