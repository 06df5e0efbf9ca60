#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Aif
{
    internal readonly struct PositionUpdate
    {
        public readonly long Tick;
        public readonly double[] Position;

        public PositionUpdate(long tick, double[] position) => (Tick, Position) = (tick, position);
    }

    /// <summary>Linear extrapolation that takes no teleport for a velocity. It follows netcode/teleports.ts.</summary>
    internal static class DeadReckoning
    {
        /// <summary>How many updates are looked at to tell a teleport from motion.</summary>
        public const int HistoryUpdates = 64;

        /// <summary>
        /// A step is a teleport if it is more than this many times as fast as the player is known to move.
        /// </summary>
        private const double TeleportRatio = 10;
        /// <summary>With no more steps than this, a step after standing still may be the player setting off.</summary>
        private const int MinOtherSteps = 3;
        /// <summary>This many fast steps that go the same way are real motion.</summary>
        private const int DashSteps = 3;

        /// <summary>Takes at least one update, in rising order of tick.</summary>
        public static double[] Extrapolate(List<PositionUpdate> updates, long tick)
        {
            PositionUpdate last = updates[updates.Count - 1];
            if (updates.Count == 1) return last.Position;
            // Steady motion is recognised from the last few steps alone, which is much cheaper.
            bool isSteady = IsSteady(StepsOf(updates, DashSteps));
            if (!isSteady && EndsInTeleport(StepsOf(updates, HistoryUpdates - 1))) return last.Position;
            PositionUpdate previous = updates[updates.Count - 2];
            long interval = last.Tick - previous.Tick, ahead = tick - last.Tick;
            return last.Position
                .Select((at, axis) => at + ((at - previous.Position[axis]) / interval * ahead))
                .ToArray();
        }

        /// <summary>The last steps, oldest first.</summary>
        private static Step[] StepsOf(List<PositionUpdate> updates, int most)
        {
            var steps = new Step[Math.Min(most, updates.Count - 1)];
            int first = updates.Count - 1 - steps.Length;
            for (int at = 0; at < steps.Length; at++)
                steps[at] = new Step(updates[first + at], updates[first + at + 1]);
            return steps;
        }

        private static bool IsSteady(Step[] steps) =>
            steps.Length == DashSteps
            && steps.All(step => step.Speed <= TeleportRatio * SustainedSpeed(steps, DashSteps - 1, DashSteps));

        /// <summary>
        /// Compares each step with the last ordinary one, and with the speeds that the player has sustained.
        /// </summary>
        private static bool EndsInTeleport(Step[] steps)
        {
            double dashSpeed = steps.Select((_, at) => SustainedSpeed(steps, at, DashSteps)).Max();
            double[] twoStepSpeeds = steps.Select((_, at) => SustainedSpeed(steps, at, 2)).ToArray();
            double ordinarySpeed = 0;
            bool isTeleport = false;
            foreach (Step step in steps)
            {
                double requiredSpeed = step.Speed / TeleportRatio;
                double knownSpeed = Math.Max(ordinarySpeed, dashSpeed);
                // After the first much slower step, two fast ones in a row may both be teleports.
                int at = 0;
                for (; at < steps.Length && !(steps[at].Speed > 0 && steps[at].Speed < requiredSpeed); at++)
                    knownSpeed = Math.Max(knownSpeed, twoStepSpeeds[at]);
                bool hasEvidence = at < steps.Length || steps.Length > MinOtherSteps;
                isTeleport = hasEvidence && knownSpeed < requiredSpeed;
                if (!isTeleport) ordinarySpeed = step.Speed;
            }
            return isTeleport;
        }

        /// <summary>
        /// The lowest speed among the steps that end at <paramref name="last"/>, or 0 if one turns back.
        /// </summary>
        private static double SustainedSpeed(Step[] steps, int last, int count)
        {
            if (last + 1 < count) return 0;
            double speed = steps[last].Speed;
            for (int at = last - count + 1; at < last; at++)
                speed = steps[at].Dot(steps[at + 1]) > 0 ? Math.Min(speed, steps[at].Speed) : 0;
            return speed;
        }

        private readonly struct Step
        {
            public readonly double Speed;
            private readonly double[] _from;
            private readonly double[] _to;

            public Step(PositionUpdate from, PositionUpdate to)
            {
                (_from, _to, Speed) = (from.Position, to.Position, 0);
                Speed = Math.Sqrt(Dot(this)) / (to.Tick - from.Tick);
            }

            public double Dot(Step other)
            {
                double sum = 0;
                for (int axis = 0; axis < _to.Length; axis++)
                    sum += (_to[axis] - _from[axis]) * (other._to[axis] - other._from[axis]);
                return sum;
            }
        }
    }
}
