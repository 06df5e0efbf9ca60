/** The largest message on any bus. Past the broker's own limit, a message travels in fragments. */
export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024;

/** The bytes are 8-byte aligned. The handler owns them unless `isShared`, in which case nobody may change them. */
export type BusHandler = (bytes: Uint8Array, isShared: boolean) => void;

export interface Subscription {
  unsubscribe(): void;
}

/**
 * Publish and subscribe by subject. Delivery is at most once, and in order for each publisher. Links add
 * acknowledgement and flow control on top.
 */
export interface Bus {
  /** The caller must not change `bytes` afterwards. */
  publish(subject: string, bytes: Uint8Array): void;
  /** `subject` may end in the wildcard ".>". */
  subscribe(subject: string, handler: BusHandler): Subscription;
  /** Resolves once earlier subscriptions are in force. */
  flush(): Promise<void>;
  close(): Promise<void>;
}
