/** What a client does with the packet of one tick. */
export interface SendBehaviour {
  /** How many times it sends the packet. 0 drops it. */
  copies: number;
  /** How many ticks it holds the packet back. */
  heldTicks: number;
  /** How many ticks it subtracts from its input's true tick. */
  backdatedTicks: number;
}

export const HONEST_SENDING: SendBehaviour = { copies: 1, heldTicks: 0, backdatedTicks: 0 };
