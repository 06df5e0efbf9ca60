// One of our ring's four AIMs. Each hop decodes the state, and checks and encodes it again, as any AIM does.
import { defineAim } from '../../../aif/sdk/index.js';
import type { Frame } from '../../../spg/game/messages/wire.generated.js';
import { countBursts, Laps, type Small, smallMessage } from '../laps.js';

interface Shape {
  inputs: { Ring: { forMs: number; frame: Frame }; Flood: number; In: Frame; Small: Small; Whole: boolean };
  outputs: { Out: Frame; ToSink: Small; ToSource: boolean; Round: number[] };
  params: { place: number; burst: number };
}

export default defineAim<Shape>((aim) => {
  const { place, burst } = aim.params;
  const laps = new Laps((durations) => aim.send('Round', durations));
  aim.on('In', (frame) => (place === 0 ? laps.end() : aim.send('Out', frame)));
  aim.on('Ring', ({ forMs, frame }) => laps.run(forMs, () => aim.send('Out', frame)));

  const flood = async (): Promise<void> => {
    for (let tick = 0; tick < burst; tick++) {
      aim.send('ToSink', smallMessage(tick));
      await aim.writable('ToSink');
    }
  };
  let flooding: Promise<void> | undefined;
  aim.on('Flood', (forMs) => {
    laps.run(forMs, () => void (flooding = flood()));
    return flooding;
  });
  aim.on('Whole', () => {
    laps.end();
    return flooding;
  });
  aim.on(
    'Small',
    countBursts(burst, () => aim.send('ToSource', true)),
  );
});
