// Times a match from each tick's report to the next, and sends the durations a round at a time.
import { defineAim } from '../../../aif/sdk/index.js';

interface Shape {
  inputs: { Report: unknown };
  outputs: { Round: number[] };
  params: { roundTicks: number };
}

export default defineAim<Shape>((aim) => {
  let durations: number[] = [];
  let lastMs: number | undefined;
  aim.shareInputs();
  aim.on('Report', () => {
    const nowMs = performance.now();
    if (lastMs !== undefined) durations.push(nowMs - lastMs);
    lastMs = nowMs;
    if (durations.length < aim.params.roundTicks) return;
    aim.send('Round', durations);
    // The match is held between rounds, so the tick that spans the wait is left out.
    durations = [];
    lastMs = undefined;
  });
});
