#nullable enable
using System.Collections.Generic;

namespace Aif
{
    /// <summary>A player has been flagged as a cheat, or cleared. Acting on it is up to the game.</summary>
    public sealed class Verdict
    {
        internal Verdict(string match, JsonObject fields)
        {
            Match = match;
            Player = PlayerId.FromJson(fields["player"]);
            Score = fields.Number("score");
            IsFlagged = fields["flagged"] is true;
            FromTick = (long)fields.Number("fromTick");
            ToTick = (long)fields.Number("toTick");
            Reasons = fields.List<string>("reasons");
            Action = fields.Text("action");
            Ended = fields["ended"] as string;
        }

        /// <summary>The match's id.</summary>
        public string Match { get; }

        /// <summary>Whom the verdict is about.</summary>
        public PlayerId Player { get; }

        /// <summary>A higher score is more suspect, and 1 flags the player.</summary>
        public double Score { get; }

        /// <summary>Whether the player is flagged after this verdict.</summary>
        public bool IsFlagged { get; }

        /// <summary>The first tick of the evidence.</summary>
        public long FromTick { get; }

        /// <summary>The last tick of the evidence.</summary>
        public long ToTick { get; }

        /// <summary>Why, in plain words.</summary>
        public IReadOnlyList<string> Reasons { get; }

        /// <summary>What the sidecar's policy asks for: report, correct, kick or clear.</summary>
        public string Action { get; internal set; }

        /// <summary>In a flagged player's last verdict, why their evidence ended, such as <c>left</c>.</summary>
        public string? Ended { get; internal set; }
    }
}
