// Four players who wander about. The first goes silent for half a second in every two seconds, and prints where the
// room shows it meanwhile.
import { Client } from 'colyseus.js';

const { PORT = '2567' } = process.env;
const TICK_RATE = 30;

async function play(isFlaky) {
  const room = await new Client(`ws://127.0.0.1:${PORT}`).joinOrCreate('field');
  let x = 0;
  let y = 0;
  let vx = 0;
  let vy = 0;
  let heading = Math.random() * 2 * Math.PI;
  let tick = 0;
  const timer = setInterval(() => {
    if (Math.random() < 0.05) heading += Math.random() * 4 - 2;
    const stickX = Math.cos(heading);
    const stickY = Math.sin(heading);
    vx = vx * 0.9 + stickX;
    vy = vy * 0.9 + stickY;
    x += vx;
    y += vy;
    const phase = ++tick % (2 * TICK_RATE);
    if (!isFlaky || phase < 1.5 * TICK_RATE) return room.send('move', { x, y, stickX, stickY });
    const shown = room.state.players.get(room.sessionId);
    if (shown && phase === 2 * TICK_RATE - 1)
      console.log(
        `silent, and shown ${Math.hypot(shown.x - x, shown.y - y).toFixed(1)} away by: ${shown.source}`,
      );
  }, 1000 / TICK_RATE);
  room.onLeave(() => clearInterval(timer));
}

for (const isFlaky of [true, false, false, false]) await play(isFlaky);
