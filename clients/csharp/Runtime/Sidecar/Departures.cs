#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Aif
{
    /// <summary>
    /// The players who have left, until the sidecar has acknowledged it. If a departure were lost, the next player with
    /// that id would inherit the history.
    /// </summary>
    internal sealed class Departures
    {
        /// <summary>The most ids that one request may list.</summary>
        private const int Capacity = 1000;

        private readonly List<Departure> _departures = new();

        public void Add(PlayerId player)
        {
            _departures.RemoveAll(departure => departure.Player == player);
            _departures.Add(new Departure { Player = player });
            if (_departures.Count > Capacity) _departures.RemoveAt(0);
        }

        public bool Contains(PlayerId player) => _departures.Exists(departure => departure.Player == player);

        public void Clear() => _departures.Clear();

        /// <summary>
        /// Lists the unsent departures in a request. Call the result with its reply, or with null if it is lost.
        /// </summary>
        public Action<JsonObject?> AddTo(JsonObject request)
        {
            List<Departure> sent = _departures.FindAll(departure => !departure.IsSent);
            sent.ForEach(departure => departure.IsSent = true);
            if (sent.Count > 0) request["left"] = sent.Select(departure => departure.Player).ToList();
            return reply =>
            {
                bool isAcknowledged = reply?["type"] is "predictions" && reply["isHeld"] == null;
                // An id that the sidecar refuses is dropped, or every later request would be refused too.
                bool isInvalid = reply?["path"] is string path && path.StartsWith("left", StringComparison.Ordinal);
                if (isAcknowledged || isInvalid) _departures.RemoveAll(sent.Contains);
                else sent.ForEach(departure => departure.IsSent = false);
            };
        }

        private sealed class Departure
        {
            public PlayerId Player { get; set; }

            public bool IsSent { get; set; }
        }
    }
}
