import { defineAim } from 'aif-runtime/sdk';

/** The ports of aim.json. */
interface Shape {
  inputs: { Text: string };
  outputs: { Upper: string };
}

interface State {
  count: number;
}

export default defineAim<Shape>((aim) => {
  let state: State = { count: 0 };

  aim.on('Text', (text) => {
    state.count += 1;
    aim.send('Upper', `${state.count}: ${text.toUpperCase()}`);
  });

  // With these two hooks, the count survives a restart and a live swap.
  return {
    snapshot: () => state,
    restore(saved: State) {
      state = saved;
    },
  };
});
