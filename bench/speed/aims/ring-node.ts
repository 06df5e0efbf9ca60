// One of the four AIMs of our ring. Each hop decodes the state, and checks and encodes it again, as any AIM does.
import { defineAim } from '../../../aif/sdk/index.js';
import type { Frame } from '../../../spg/game/messages/wire.generated.js';
import { countBursts, RoundTimer, type SmallMessage, smallMessage } from '../round-timer.js';

interface Shape {
  inputs: {
    Ring: { forMs: number; frame: Frame };
    Flood: number;
    In: Frame;
    Small: SmallMessage;
    BurstDone: boolean;
  };
  outputs: { Out: Frame; ToSink: SmallMessage; ToSource: boolean; Round: number[] };
  params: { position: number; burst: number };
}

export default defineAim<Shape>((aim) => {
  const { position, burst } = aim.params;
  const timer = new RoundTimer((durations) => aim.send('Round', durations));
  aim.on('In', (frame) => (position === 0 ? timer.end() : aim.send('Out', frame)));
  aim.on('Ring', ({ forMs, frame }) => timer.run(forMs, () => aim.send('Out', frame)));

  // The first node also floods the second with small messages, and waits to be told that a whole burst has arrived.
  const flood = async (): Promise<void> => {
    for (let tick = 0; tick < burst; tick++) {
      aim.send('ToSink', smallMessage(tick));
      await aim.writable('ToSink');
    }
  };
  let flooding: Promise<void> | undefined;
  aim.on('Flood', (forMs) => {
    timer.run(forMs, () => void (flooding = flood()));
    return flooding;
  });
  aim.on('BurstDone', () => {
    timer.end();
    return flooding;
  });
  aim.on(
    'Small',
    countBursts(burst, () => aim.send('ToSource', true)),
  );
});
