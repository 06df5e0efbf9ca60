#nullable enable
namespace Aif
{
    /// <summary>Where a stand-in came from.</summary>
    public enum StandInSource
    {
        /// <summary>The sidecar's prediction arrived in time.</summary>
        Sidecar,
        /// <summary>It did not, so the client extrapolated the last two positions.</summary>
        DeadReckoning,
        /// <summary>The gap is longer than <see cref="SidecarOptions.MaxGapTicks"/>, or no position is known.</summary>
        Hold,
    }

    /// <summary>What to use in place of a player who has no row at a tick.</summary>
    public sealed class StandIn
    {
        internal StandIn(
            PlayerId player,
            long tick,
            long gapTicks,
            StandInSource source,
            Row row,
            string? method = null,
            double? radius = null)
        {
            Player = player;
            Tick = tick;
            GapTicks = gapTicks;
            Source = source;
            Row = row;
            Method = method;
            Radius = radius;
        }

        /// <summary>The missing player.</summary>
        public PlayerId Player { get; }

        /// <summary>The tick that is predicted.</summary>
        public long Tick { get; }

        /// <summary>The ticks since the player's last row.</summary>
        public long GapTicks { get; }

        /// <summary>Where it came from.</summary>
        public StandInSource Source { get; }

        /// <summary>The predicted inputs and state.</summary>
        public Row Row { get; }

        /// <summary>What gave the position, such as <c>learned</c>. Null if no position is known.</summary>
        public string? Method { get; }

        /// <summary>
        /// The true position is within this distance nine times in ten. Only a sidecar with a model gives one.
        /// </summary>
        public double? Radius { get; }

        internal StandIn Copy() => new(Player, Tick, GapTicks, Source, Row.Copy(), Method, Radius);
    }
}
