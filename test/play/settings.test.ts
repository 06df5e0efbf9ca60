// The offline and cloud workflows, without a browser.
import { execFileSync } from 'node:child_process';
import { Origin } from '../../spg/game/messages/frame.js';
import { findFfmpeg } from '../../spg/server/video/find-ffmpeg.js';
import { aif } from '../support/processes.js';
import { describeWithFfmpeg } from '../support/programs.js';
import { hostMatch, joinOver } from './sockets.js';

const STEPPED = ['--json', '--set', 'clock=stepped', '--set', 'ticks=120', '--set', 'players=2'];
const run = async (workflow, ...args) =>
  JSON.parse((await aif(['run', workflow, ...STEPPED, ...args])).stdout);
const online = () => run('spg-online', '--bus', 'inline', '--set', 'network=perfect');

test('offline has no gateway and no broker, and plays the match that a perfect link gives', async () => {
  const [{ status, bus, aims, outputs }, linked] = await Promise.all([
    run('workflows/offline.json'),
    online(),
  ]);
  expect([status, bus, aims.map(({ name }) => name)]).toEqual([
    'completed',
    'inline',
    ['Clients', 'GSE', 'BE', 'PE', 'RE', 'Scorer'],
  ]);
  const { stateHash } = linked.outputs.Summary;
  expect(outputs.Summary).toMatchObject({ ticks: 120, lateTicks: 0, inputs: { missing: 0 }, stateHash });
});

test('without ffmpeg, the cloud and the doctor say how to get it', async () => {
  const env = { AIF_FFMPEG: '/nowhere' };
  const [cloud, doctor] = await Promise.all([
    aif(['run', 'spg-cloud', '--bus', 'inline'], { env }),
    aif(['doctor'], { env }),
  ]);
  expect([cloud.status, cloud.stderr, doctor.stdout]).toEqual([
    2,
    expect.stringMatching(/ffmpeg was not found.*apt install ffmpeg/),
    expect.stringMatching(/ffmpeg was not found[^]*apt install ffmpeg/),
  ]);
});

describeWithFfmpeg('the cloud', () => {
  test('encodes every frame of a stepped match, and the cheat checks work', async () => {
    const { status, outputs } = await run(
      'spg-cloud',
      '--bus',
      'inline',
      '--set',
      'cheat=flood',
      '--set',
      'ticks=200',
    );
    expect([status, outputs.Summary.ticks, outputs.Verdict.player]).toEqual(['completed', 200, 0]);
    expect(outputs.Streams).toMatchObject({ frames: 100, skipped: 0 });
  });

  test("sends video and no state, and the twin keeps a cut-off Thin Client's player moving", async () => {
    const match = await hostMatch(
      { players: 1, botStreams: 0, people: 1, width: 128, height: 72 },
      { workflow: 'spg-cloud' },
    );
    const person = await joinOver('udp', match);
    const frames = [];
    await match.run.echo({ port: 'GSE.GS' }, ({ message }) => void (message && frames.push(message.frame)));
    const y = (frame) => frame.actors.columns[1].values[0];
    const isMovedByTwin = (frame, at) =>
      at > 0 &&
      frame.inputs.origins[0] === Origin.twinInput &&
      frame.inputs.ages[0] > 8 &&
      y(frame) !== y(frames[at - 1]);
    // A wall, a death or a late twin may spoil one try.
    for (let direction = 1; !frames.some(isMovedByTwin); direction = -direction) {
      person.stick = [0, direction];
      person.isSilent = false;
      await person.until(
        () => frames.at(-1)?.inputs.ages[0] === 0 && frames.at(-1).inputs.columns[1].values[0] === direction,
      );
      person.isSilent = true;
      await person.until(() => frames.at(-1).inputs.ages[0] > 18);
    }
    expect(person.frames).toEqual([]);

    const { isKey, bytes } = person.videos[0];
    const header = Buffer.from(`DKIF\0\0\x20\0VP80\x80\0\x48\0\x1e\0\0\0\x01${'\0'.repeat(11)}`, 'latin1');
    const input = Buffer.concat([header, Buffer.from(Uint32Array.of(bytes.length, 0, 0).buffer), bytes]);
    const decode = '-loglevel error -i pipe:0 -f rawvideo -pix_fmt gray pipe:1'.split(' ');
    const pixels = execFileSync(findFfmpeg(), decode, { input });
    expect({ isKey, pixels: pixels.length }).toEqual({ isKey: true, pixels: 128 * 72 });
    expect(new Set(pixels).size).toBeGreaterThan(20);
  });
});
