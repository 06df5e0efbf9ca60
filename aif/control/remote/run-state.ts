// What a controller keeps in JetStream, so that the next one can take the run over.
import type { PinnedResource } from '../../access/resource.js';
import type { AimNode } from '../../metadata/graph.js';
import { CONTROLLER_WORKER } from '../boundary.js';
import type { SavedDirectives } from '../directive-store.js';
import type { SavedQuiescence } from '../quiescence-detector.js';
import { decideRecovery } from '../supervision/restart-policy.js';
import type { Supervisor } from '../supervision/supervisor.js';
import type { AimRecord } from '../supervision/worker-slot.js';

export const STATE_VERSION = 1;

interface SavedAim extends Pick<AimRecord, 'end' | 'swaps' | 'dropped' | 'droppedEarlier'> {
  name: string;
  /** Only once it has been swapped. */
  swapped?: { node: AimNode; resources: Record<string, PinnedResource> };
}

interface SavedSlot {
  name: string;
  incarnation: number;
  linkIncarnation: number;
  launches: number;
  restarts: number;
  /** Whether the run could go on if its process were gone. */
  isExpendable: boolean;
  aims: SavedAim[];
}

export interface RunState {
  director: SavedDirectives;
  /** The quiescence detector, under the key that version 1 of the format gave it. */
  ledger: SavedQuiescence;
  slots: SavedSlot[];
}

export interface StoredRun {
  version: number;
  /** It rises with each controller. */
  term: number;
  generation: string;
  /** Of the workflow, its settings, its files and its code. */
  fingerprint: string;
  /** Absent until every AIM has started. */
  state?: RunState;
}

/** More processes than a controller can have started for one worker since it last saved. */
const UNSAVED_LAUNCHES = 16;

export function stateOf({ registry, directives: director, quiescence }: Supervisor): RunState {
  const slots = registry.slots.map(
    ({ name, process, linkIncarnation, launches, restarts, restartLimit, aims, remaining }) => {
      const lost = remaining.map(({ node }) => node);
      return {
        ...{ name, incarnation: process.launch.incarnation, linkIncarnation, launches, restarts },
        isExpendable:
          name === CONTROLLER_WORKER ||
          decideRecovery({ phase: 'running', restarts, restartLimit, lost }).action !== 'fail',
        aims: aims.map(({ node, end, swaps, dropped, droppedEarlier }) => ({
          ...{ name: node.name, end, swaps, dropped, droppedEarlier },
          swapped: swaps > 0 ? { node, resources: registry.options.access.resourcesOf(node) } : undefined,
        })),
      };
    },
  );
  return { director: director.save(), ledger: quiescence.save(), slots };
}

/** Gives the incarnation that each worker's live process had. */
export function restoreState(
  { registry, directives: director, quiescence }: Supervisor,
  state: RunState,
): Map<string, number> {
  director.restore(state.director);
  quiescence.restore(state.ledger);
  for (const { name, linkIncarnation, launches, restarts, aims } of state.slots) {
    const slot = Object.assign(registry.slot(name), {
      linkIncarnation,
      restarts,
      launches: launches + UNSAVED_LAUNCHES,
    });
    for (const { name: aim, swapped, ...counts } of name === CONTROLLER_WORKER ? [] : aims) {
      const record = Object.assign(
        slot.aims.find(({ node }) => node.name === aim)!,
        counts,
      );
      if (swapped) registry.options.access.adopt((record.node = swapped.node), swapped.resources);
    }
  }
  return new Map(state.slots.map(({ name, incarnation }) => [name, incarnation]));
}
