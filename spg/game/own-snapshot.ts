import type { Hooks, SnapshotPurpose } from '../../aif/sdk/index.js';

/**
 * The hooks that save and restore an AIM's state. A swap hands one implementation's snapshot to the next, so each
 * is marked with its `format`, a name and a version, and an AIM that is handed any other starts without it.
 */
export function ownSnapshot<State>(
  format: string,
  snapshot: (purpose: SnapshotPurpose) => State,
  restore: (state: State) => unknown,
): Hooks<{ format?: string; state: State } | null> {
  return {
    snapshot: (purpose) => ({ format, state: snapshot(purpose) }),
    restore(saved) {
      if (saved?.format === format) restore(saved.state);
    },
  };
}
