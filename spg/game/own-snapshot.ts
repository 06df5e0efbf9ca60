import type { Hooks, SnapshotPurpose } from '../../aif/sdk/index.js';

/**
 * Makes the hooks that save and restore an AIM's state. A swap passes one implementation's snapshot to the next, so
 * each snapshot is tagged with `format`, a name and a version. An AIM that receives another format starts afresh.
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
