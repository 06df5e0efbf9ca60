# Chooses the ticks to ask about, so that they are ticks at which the game will step.

# The median is over few intervals, so it ignores one skipped step and soon follows a new pace.
const MAX_INTERVALS: int = 5
# Every sidecar predicts at least this far, and may refuse a request that asks for more.
const SAFE_AHEAD_TICKS: int = 120

var _intervals: Array = []


func add_interval(ticks: int) -> void:
	if ticks > 0 and ticks <= SAFE_AHEAD_TICKS:
		_intervals.append(ticks)
	if _intervals.size() > MAX_INTERVALS:
		_intervals.pop_front()


# The ticks from now to the first step that is at least `lead_ticks` away. With `prefetch`, those
# to the next step come first.
func ahead(lead_ticks: int, prefetch: bool) -> Array:
	var sorted: Array = _intervals.duplicate() if _intervals.size() > 0 else [1]
	sorted.sort()
	var next_step: int = sorted[(sorted.size() - 1) >> 1]
	var lead: int = int(min(SAFE_AHEAD_TICKS, ceil(float(lead_ticks) / next_step) * next_step))
	return [next_step, lead] if prefetch and next_step < lead else [lead]
