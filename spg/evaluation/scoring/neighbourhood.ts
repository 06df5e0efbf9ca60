/** The actors that one counterfactual moves among. */
export interface Neighbourhood {
  position: number[];
  /** The row of the real player, whom the counterfactual replaces. */
  ownRow: number;
  actorRows: number[];
}

function areIndependent(a: Neighbourhood, b: Neighbourhood, reach: number): boolean {
  let squared = 0;
  for (let axis = 0; axis < a.position.length; axis++)
    squared += (a.position[axis]! - b.position[axis]!) ** 2;
  if (!(squared > 4 * reach * reach)) return false;
  // A counterfactual may have strayed far from the real player.
  return a.ownRow !== b.ownRow && !a.actorRows.includes(b.ownRow) && !b.actorRows.includes(a.ownRow);
}

/** Sorts neighbourhoods into few batches, in each of which none holds anything within reach of another's centre. */
export function independentBatches<Item extends Neighbourhood>(items: Item[], reach: number): Item[][] {
  const batches: Item[][] = [];
  for (const item of items) {
    const batch = batches.find((others) => others.every((other) => areIndependent(item, other, reach)));
    if (batch) batch.push(item);
    else batches.push([item]);
  }
  return batches;
}
