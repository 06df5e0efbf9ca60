"""Fits move = a * velocity + b * push, one sample at a time."""

import math

# A sample counts for half as much after about 7,000 more, so the fit follows a change of physics.
FORGETTING = 0.9999
# The weight of the first guess, a = 1 and b = 0, which is dead reckoning.
PRIOR = 0.01
# A larger miss is likely a collision, and pulls on the fit no harder than one of this size (Huber's loss).
USUAL_MISS = 0.1


class LeastSquares:
    def __init__(self, sums=(0.0,) * 5):
        # The normal equations: velocity², velocity·push, push², velocity·move and push·move.
        self.sums = list(sums)

    def predict(self, velocity, push):
        vv, vp, pp, vm, pm = self.sums
        vv, pp, vm = vv + PRIOR, pp + PRIOR, vm + PRIOR
        return ((vm * pp - pm * vp) * velocity + (pm * vv - vm * vp) * push) / (vv * pp - vp * vp)

    def learn(self, velocity, push, move):
        # One NaN would spoil the sums for good.
        if not math.isfinite(velocity + push + move):
            return
        weight = USUAL_MISS / max(USUAL_MISS, abs(move - self.predict(velocity, push)))
        terms = (velocity * velocity, velocity * push, push * push, velocity * move, push * move)
        self.sums = [FORGETTING * total + weight * term for total, term in zip(self.sums, terms)]
