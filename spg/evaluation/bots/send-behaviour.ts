/** What a client does with the packet of one tick. */
export interface SendBehaviour {
  copies: number;
  /** How long it holds the packet back. */
  heldTicks: number;
  /** How many ticks earlier it claims that its inputs were. */
  backdatedTicks: number;
}

export const HONEST_SENDING: SendBehaviour = { copies: 1, heldTicks: 0, backdatedTicks: 0 };
