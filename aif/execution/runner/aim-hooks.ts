// Calls into an AIM's own code that are the same for a live instance and for a shadow.
import { deserialize, serialize } from 'node:v8';
import { messageOf } from '../../platform/errors.js';
import type { Aim, AimDefinition, Hooks, SnapshotPurpose } from '../aim.js';

/** Runs an AIM's set-up, and sets the timer of its `period` hook. */
export async function setUpAim(
  definition: AimDefinition,
  aim: Aim,
  periodMs: number | undefined,
): Promise<Hooks> {
  const hooks = (await definition.setup(aim)) ?? {};
  if (periodMs && hooks.period) aim.clock.every(periodMs, (index) => hooks.period!(index));
  return hooks;
}

/** The AIM's serialised state, or undefined if it has no `snapshot` hook. */
export async function takeSnapshot(hooks: Hooks, purpose: SnapshotPurpose): Promise<Uint8Array | undefined> {
  try {
    return hooks.snapshot && serialize(await hooks.snapshot(purpose));
  } catch (error) {
    throw new Error(`its snapshot failed: ${messageOf(error)}`, { cause: error });
  }
}

export async function restoreSnapshot(hooks: Hooks, snapshot: Uint8Array | undefined): Promise<void> {
  if (snapshot) await hooks.restore?.(deserialize(snapshot));
}

/** Restores the snapshot of another implementation. If that fails, the error names `source` and the remedy. */
export async function restoreHandover(
  hooks: Hooks,
  snapshot: Uint8Array | undefined,
  source: string,
): Promise<void> {
  try {
    await restoreSnapshot(hooks, snapshot);
  } catch (cause) {
    const remedy = 'Use --fresh to start it without that state';
    throw new Error(`it could not restore ${source}'s state: ${messageOf(cause)}. ${remedy}`, { cause });
  }
}
