export interface GridPosition {
  x: number;
  z: number;
}

/** The depth of the smallest quadtree that is centred on the origin and has these positions as leaves. */
export function depthFor(positions: Iterable<GridPosition>): number {
  let depth = 1;
  for (const { x, z } of positions) while (Math.max(x, z, -1 - x, -1 - z) >= 2 ** (depth - 1)) depth++;
  return depth;
}

/**
 * The path from the root to a leaf, with one digit for each quadrant: 1 for the greater x, plus 2 for the
 * greater z.
 */
export function pathOf({ x, z }: GridPosition, depth: number): string {
  const bit = (coordinate: number, level: number): number =>
    Math.floor((coordinate + 2 ** (depth - 1)) / 2 ** level) % 2;
  let path = '';
  for (let level = depth - 1; level >= 0; level--) path += bit(x, level) + 2 * bit(z, level);
  return path;
}

/** The fewest nodes that have all the chosen leaves below them, and no other. `leaves` are sorted paths. */
export function cover(leaves: readonly string[], isChosen: (leaf: number) => boolean): string[] {
  const below = (node: string, members: number[]): string[] => {
    if (!members.some(isChosen)) return [];
    if (members.every(isChosen)) return [node];
    return [...'0123'].flatMap((quadrant) =>
      below(
        node + quadrant,
        members.filter((leaf) => leaves[leaf]![node.length] === quadrant),
      ),
    );
  };
  return below('', [...leaves.keys()]);
}
