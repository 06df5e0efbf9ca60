import type { VideoPacket } from '../../spg/server/packets/server-packets.js';

/** A decoder with this many frames queued waits for the next key frame, so that delay never builds up. */
const MAX_QUEUED = 8;
/** A frame counts as lost when more than this many later frames have arrived before it. */
const MAX_EARLY = 2;

/** Decodes a stream that may lose frames. After a loss it shows nothing new until a key frame. */
export class Vp8Decoder {
  readonly counts = { shown: 0, lost: 0 };
  private decoder: VideoDecoder | undefined;
  /** The number of the frame that the decoder can take next. It is undefined if only a key frame will do. */
  private next: number | undefined;
  private newestTick = -Infinity;
  /** The reorder buffer: frames that are waiting for an earlier one, by number. */
  private readonly early = new Map<number, VideoPacket>();

  constructor(private readonly show: (frame: VideoFrame, tick: number) => void) {}

  add(video: VideoPacket): void {
    const { early } = this;
    if (video.tick <= this.newestTick) return;
    if (video.isKey) {
      this.next = video.frameNumber;
      for (const [number, { tick }] of early) if (tick < video.tick) this.drop(number);
    }
    early.set(video.frameNumber, video);
    while (this.next !== undefined && early.has(this.next)) this.decode(early.get(this.next)!);
    if (early.size <= MAX_EARLY) return;
    this.next = undefined;
    this.drop(early.keys().next().value!);
  }

  private drop(frameNumber: number): void {
    this.early.delete(frameNumber);
    this.counts.lost++;
  }

  private decode({ frameNumber, tick, isKey, bytes }: VideoPacket): void {
    if (isKey && this.decoder?.state !== 'configured') this.decoder = this.open();
    const { decoder } = this;
    const canDecode = decoder?.state === 'configured' && decoder.decodeQueueSize < MAX_QUEUED;
    this.next = canDecode ? frameNumber + 1 : undefined;
    this.newestTick = tick;
    if (!canDecode) return this.drop(frameNumber);
    this.early.delete(frameNumber);
    decoder.decode(new EncodedVideoChunk({ type: isKey ? 'key' : 'delta', timestamp: tick, data: bytes }));
  }

  private open(): VideoDecoder {
    const decoder = new VideoDecoder({
      output: (frame) => {
        this.counts.shown++;
        this.show(frame, frame.timestamp);
        frame.close();
      },
      // After an error the decoder has closed itself, and the next key frame opens another.
      error: () => (this.next = undefined),
    });
    decoder.configure({ codec: 'vp8', optimizeForLatency: true });
    return decoder;
  }
}
