"""Predicts each actor's next move from its velocity and its stick, and learns from each tick that was real."""

from least_squares import USUAL_MISS, LeastSquares

# The origin of a row that no one predicted.
REAL = 0
# For each axis: its position, its velocity, a player's stick, and a CPU actor's thrust.
AXES = (("x", "vx", "moveX", "thrustX"), ("y", "vy", "moveY", "thrustY"))


def by_id(rows):
    """Turns a message's columns into a record for each id."""
    return {
        row_id: {
            "origin": rows["origins"][row],
            **{column["name"]: float(column["values"][row]) for column in rows["columns"]},
        }
        for row, row_id in enumerate(rows["ids"])
    }


class Predictor:
    def __init__(self):
        self.model = LeastSquares()
        self.last_frame = None
        # By "player axis": the stick with which the last real move fell short, as it does at a wall.
        self.blocked = {}

    def snapshot(self):
        return {"sums": self.model.sums, "lastFrame": self.last_frame, "blocked": self.blocked}

    def restore(self, state):
        # After a swap, the state may be another implementation's.
        if isinstance(state, dict) and "sums" in state:
            self.model = LeastSquares(state["sums"])
            self.last_frame = state["lastFrame"]
            self.blocked = state["blocked"]

    def predict(self, star):
        """GMp for a GM*: the position and velocity of every actor, one tick on."""
        self.learn(star["state"])
        inputs = by_id(star["inputs"])
        actors = by_id(star["state"]["frame"]["actors"])
        columns = []
        for position, velocity, stick, thrust in AXES:
            moves, ends = [], []
            for actor_id, actor in actors.items():
                # A CPU actor has no input, and is taken to keep its thrust.
                push = inputs[actor_id][stick] if actor_id in inputs else actor[thrust]
                # Whoever still pushes against what held them back gains no speed.
                is_blocked = push * self.blocked.get(f"{actor_id} {position}", 0) > 0
                move = actor[velocity] if is_blocked else self.model.predict(actor[velocity], push)
                moves.append(actor["alive"] * move)
                ends.append(actor[position] + moves[-1])
            columns += [{"name": position, "values": ends}, {"name": velocity, "values": moves}]
        return {
            "tick": star["tick"],
            "revision": star["revision"],
            "columns": columns,
            "objects": [],
            "operations": [],
        }

    def learn(self, state):
        frame, last = state["frame"], self.last_frame
        self.last_frame = frame
        # A tick comes again when the twin has news of it, and one is skipped when the twin falls behind.
        if last is None or last["tick"] != frame["tick"] - 1:
            return
        # If a rollback has just changed the tick before, this one was made from the changed frame.
        before = by_id((state["revised"] or [last])[-1]["actors"])
        after = by_id(frame["actors"])
        for player, pressed in by_id(frame["inputs"]).items():
            old, new = before[player], after[player]
            if pressed["origin"] == REAL and old["alive"] and new["alive"]:
                for position, velocity, stick, _ in AXES:
                    push, move = pressed[stick], new[position] - old[position]
                    shortfall = (self.model.predict(old[velocity], push) - move) * push
                    self.blocked[f"{player} {position}"] = push if shortfall > USUAL_MISS else 0
                    self.model.learn(old[velocity], push, move)
