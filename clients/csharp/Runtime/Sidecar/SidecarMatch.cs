#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Aif
{
    /// <summary>One match, as the game sees it. No method waits for the sidecar, or throws because of it.</summary>
    public sealed class SidecarMatch
    {
        /// <summary>A prediction that has waited this long in the sidecar is for a tick long past.</summary>
        private const int TimeoutMs = 1000;
        /// <summary>Every sidecar predicts at least this far.</summary>
        private const int SafeAheadTicks = 120;

        private readonly SidecarClient _client;
        private readonly List<(PlayerId Player, long? Tick, Row Row)> _rows = new();
        private readonly Departures _departures = new();
        private readonly RecentIntervals _stepIntervals = new();
        /// <summary>Each round has a new one, so replies to an earlier round's requests cannot reach it.</summary>
        private Dictionary<PlayerId, TrackedPlayer> _players = new();
        private string? _round;
        private long? _tick;

        internal SidecarMatch(string id, SidecarClient client) => (Id, _client) = (id, client);

        /// <summary>The match's id.</summary>
        public string Id { get; }

        /// <summary>
        /// Adds a row that really arrived to the next step. Give <paramref name="tick"/> if it came late.
        /// </summary>
        public void Add(PlayerId player, Row row, long? tick = null)
        {
            _client.Layout.CellsOf(row);
            _rows.Add((player, tick, row.Copy()));
        }

        /// <summary>
        /// Sends the rows that were added, and returns a stand-in for each player who has none at this tick. A tick
        /// below the last one begins a new round.
        /// </summary>
        public IReadOnlyList<StandIn> Step(long tick)
        {
            _client.Connection.Poll();
            if (tick < _tick) NewRound();
            if (tick > _tick) _stepIntervals.Add(tick - _tick.Value);
            _tick = tick;
            SendRows(tick);
            _client.Notifications.Deliver();
            return StandIns(tick);
        }

        /// <summary>The stand-ins again, with any prediction that the client has taken since the step.</summary>
        public IReadOnlyList<StandIn> StandIns(long tick) =>
            _players.Values.Where(player => player.Tick < tick).Select(player => player.StandInAt(tick)).ToList();

        /// <summary>The player gets no more stand-ins. Whoever next has a row under their id starts afresh.</summary>
        public void Leave(PlayerId player)
        {
            _rows.RemoveAll(row => row.Player == player);
            _players.Remove(player);
            _departures.Add(player);
        }

        /// <summary>Declares that the next step begins a new round, whose ticks may start anywhere.</summary>
        public void NewRound()
        {
            _players = new();
            _tick = null;
            _round = Guid.NewGuid().ToString("N");
        }

        /// <summary>Ends the match. Its last verdicts come with a later step or poll.</summary>
        public void End()
        {
            NewRound();
            _rows.Clear();
            _departures.Clear();
            _client.Connection.Send(new JsonObject { ["type"] = "end", ["match"] = Id }, reply =>
            {
                if (reply != null) TakeVerdicts(reply);
            });
        }

        private void SendRows(long tick)
        {
            // The sidecar applies a request's rows before its departures, so that of a reused id must go first.
            if (_rows.Exists(row => _departures.Contains(row.Player))) Send(TickRequest(tick));
            foreach ((PlayerId player, long? rowTick, Row row) in _rows.OrderBy(each => each.Tick ?? tick))
            {
                // The sidecar refuses a row from the future, and says so.
                if (rowTick > tick) continue;
                if (!_players.ContainsKey(player))
                    _players[player] = new TrackedPlayer(player, _client.Layout, _client.Options.MaxGapTicks);
                _players[player].AddRow(rowTick ?? tick, row);
            }
            JsonObject request = TickRequest(tick);
            request["players"] = _rows.ConvertAll(each => RowJson.Write(each.Player, each.Tick ?? tick, each.Row));
            _rows.Clear();
            AskForPredictions(request, tick);
            Send(request);
        }

        private JsonObject TickRequest(long tick)
        {
            var request = new JsonObject { ["type"] = "tick", ["match"] = Id, ["tick"] = tick };
            request["want"] = Array.Empty<PlayerId>();
            if (_round != null) request["round"] = _round;
            if (_client.Options.Ids != PlayerIds.SidecarDefault)
                request["ids"] = _client.Options.Ids == PlayerIds.Slots ? "slots" : "accounts";
            return request;
        }

        /// <summary>Asks about ticks at which the game will step.</summary>
        private void AskForPredictions(JsonObject request, long tick)
        {
            SidecarOptions options = _client.Options;
            long nextStep = _stepIntervals.MedianTicks;
            if (nextStep > SafeAheadTicks) nextStep = 1;
            long lead = (options.LeadTicks + nextStep - 1) / nextStep * nextStep;
            if (lead > SafeAheadTicks) lead = options.LeadTicks;

            // Any player may fall silent at the next step, and by then it is too late to ask.
            bool isPrefetching = options.Prefetch && lead > 0;
            long nearest = isPrefetching ? Math.Min(nextStep, lead) : lead;
            request["want"] = _players.Values
                .Where(player => isPrefetching || player.Tick < tick)
                .Where(player => tick + nearest - player.Tick <= options.MaxGapTicks)
                .Select(player => player.Id)
                .ToList();
            request["ahead"] = nearest < lead ? new[] { nearest, lead } : (object)lead;
            request["timeoutMs"] = TimeoutMs;
        }

        private void Send(JsonObject request)
        {
            Action<JsonObject?> settleDepartures = _departures.AddTo(request);
            Dictionary<PlayerId, TrackedPlayer> players = _players;
            _client.Connection.Send(request, reply =>
            {
                settleDepartures(reply);
                if (reply == null) return;
                if (players == _players) TakePredictions(reply);
                TakeVerdicts(reply);
                TakeUnseen(reply);
            });
        }

        private void TakeUnseen(JsonObject reply)
        {
            foreach (JsonObject unseen in reply.List<JsonObject>("unseen"))
            {
                string value = $"{JsonWriter.Write(unseen["value"])} in {unseen["column"]}";
                _client.Notifications.AddError(
                    "unseen",
                    $"the sidecar's model was not trained on {value}, " +
                    "so such play is predicted less well, and is not judged for cheating.");
            }
        }

        private void TakePredictions(JsonObject reply)
        {
            foreach (JsonObject fields in reply.List<JsonObject>("predictions"))
            {
                StandIn prediction = RowJson.ReadPrediction(fields, _client.Layout);
                // Until the sidecar knows of a departure, it predicts the player who left, and not their successor.
                if (_departures.Contains(prediction.Player)) continue;
                if (_players.TryGetValue(prediction.Player, out TrackedPlayer? player))
                    player.AddPrediction(prediction, _tick ?? prediction.Tick);
            }
        }

        private void TakeVerdicts(JsonObject reply)
        {
            foreach (JsonObject fields in reply.List<JsonObject>("verdicts"))
            {
                var verdict = new Verdict(Id, fields);
                // The slot may already be someone else's, so a flag on a player who has left asks for no action.
                bool hasLeftSlot = _client.Options.Ids != PlayerIds.Accounts && _departures.Contains(verdict.Player);
                if (verdict.IsFlagged && hasLeftSlot) (verdict.Action, verdict.Ended) = ("report", "left");
                _client.Notifications.AddVerdict(verdict);
            }
        }
    }
}
