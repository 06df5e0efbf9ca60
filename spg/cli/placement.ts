/**
 * The placement of a match on a machine with few cores, where a process for each AIM spends most of its time on
 * messages. All that a tick waits for shares one worker. What only watches the match has another, and so another core.
 */
export const MATCH_PLACEMENT = { '*': 'match', Auditor: 'watch', Scorer: 'watch' };

export const LOCKSTEP_PLACEMENT = { '*': 'match', Twin: 'twin' };
