/** A chart of a few hundred pixels can show no more. */
const MAX_POINTS = 240;

/** A series of any length in bounded memory. It keeps the highest score of each period, so that no peak is lost. */
export class PeakSeries<Point extends { tick: number; score: number }> {
  points: Point[] = [];
  private periodTicks = 1;

  add(point: Point): void {
    this.merge(point);
    while (this.points.length > MAX_POINTS) {
      this.periodTicks *= 2;
      for (const earlier of this.points.splice(0)) this.merge(earlier);
    }
  }

  private merge(point: Point): void {
    const { points, periodTicks } = this;
    const last = points.at(-1);
    if (!last || Math.floor(last.tick / periodTicks) !== Math.floor(point.tick / periodTicks))
      points.push(point);
    else if (point.score >= last.score) points[points.length - 1] = point;
  }
}
