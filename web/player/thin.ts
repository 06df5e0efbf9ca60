// The Thin Client. It has none of the game's code: it sends input, and shows the video that comes back.
import { quantile } from '../../netcode/quantile.js';
import { InputSender } from '../../spg/client/input-sender.js';
import { allTechniques } from '../../spg/client/techniques.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { GatewaySocket } from './gateway-socket.js';
import { showFigures, showSwitches } from './panel.js';
import { canvas, resizeCanvas } from './screen.js';
import { Vp8Decoder } from './vp8-decoder.js';

/** While no picture arrives, only this many inputs are remembered for measuring the delay. */
const MAX_UNSHOWN_INPUTS = 600;

export async function playThin(token: string, name: string): Promise<void> {
  if (!('VideoDecoder' in window))
    throw new Error('This page has no WebCodecs. A browser gives them only to localhost, and over HTTPS.');
  const settings = { ...allTechniques(), ghosts: false };
  const pen = canvas.getContext('2d', { alpha: false })!;
  const joined: { inputSender?: InputSender; controllers?: Controllers } = {};
  let shownTick = 0;
  /** When each tick's input was read, until a picture has shown it. */
  const readAtMs = new Map<number, number>();
  const delaysMs: number[] = [];
  const decoder = new Vp8Decoder((frame, tick) => {
    resizeCanvas(frame.displayWidth, frame.displayHeight);
    pen.drawImage(frame, 0, 0);
    shownTick = tick;
    const shown = [...readAtMs].filter(([inputTick]) => inputTick <= tick);
    const delays = shown.map(([, atMs]) => performance.now() - atMs);
    for (const [inputTick] of shown) readAtMs.delete(inputTick);
    delaysMs.push(...delays);
    dispatchEvent(new CustomEvent('picture', { detail: { tick, delaysMs: delays } }));
  });
  const socket: GatewaySocket = new GatewaySocket(
    {
      token,
      name,
      onVideo: (video) => decoder.add(video),
      onRumble: (strength) => joined.controllers?.rumble(strength),
    },
    (nowMs) => {
      const dueTick = socket.connection.inputTick(nowMs);
      if (dueTick === undefined || !joined.inputSender) return;
      for (const { tick } of joined.inputSender.sendUpTo(Math.floor(dueTick) + 1, dueTick - shownTick))
        readAtMs.set(tick, nowMs);
      for (const tick of readAtMs.keys()) if (readAtMs.size > MAX_UNSHOWN_INPUTS) readAtMs.delete(tick);
    },
  );
  const { help, controls } = await socket.admitted;
  const controllers = new Controllers(controls, canvas);
  joined.controllers = controllers;
  joined.inputSender = new InputSender(socket.connection, settings, () => controllers.read());
  byId('help').textContent = help;
  showSwitches(settings, ['twin', 'lagCompensation', 'redundancy']);
  setInterval(() => {
    const median = quantile(delaysMs, 0.5);
    delaysMs.length = 0;
    showFigures('figures', {
      Controller: controllers.name,
      ...socket.figures(),
      'Input to picture': `${median?.toFixed(0) ?? '-'} ms`,
      'Frames shown, passed over': `${decoder.counts.shown}, ${decoder.counts.lost}`,
    });
  }, 1000);
}
