#nullable enable
using System;
using System.Collections.Generic;

namespace Aif.Tests
{
    internal sealed class RecorderCommands
    {
        private readonly List<string> _errors = new();
        private Recorder _recorder = null!;
        private Row _row = null!;

        public void AddTo(Dictionary<string, Func<JsonObject, object?>> commands)
        {
            commands["recorder.open"] = command => Wire.Done(() => Open(command));
            commands["recorder.add"] = command => Wire.Done(() => Array.ForEach(command.List<JsonObject>("rows"), Add));
            commands["recorder.leave"] = command => Wire.Done(() => _recorder.Leave(Wire.Player(command)));
            commands["recorder.newMatch"] = _ => Wire.Done(_recorder.NewMatch);
            commands["recorder.close"] = Close;
        }

        private void Open(JsonObject command)
        {
            _row = new Row(GameLayout.Parse(command.Text("layout")));
            _recorder = new Recorder(command.Text("folder"), _row.Layout, error => _errors.Add(error.Message));
        }

        /// <summary>Adds the row at <c>count</c> ticks in turn.</summary>
        private void Add(JsonObject fields)
        {
            Wire.Fill(_row, fields);
            (PlayerId player, long tick, double count) =
                (Wire.Player(fields), Wire.Tick(fields), fields["count"] as double? ?? 1);
            for (int step = 0; step < count; step++) _recorder.Add(player, tick + step, _row);
        }

        private object Close(JsonObject command)
        {
            _recorder.Dispose();
            return new JsonObject { ["errors"] = _errors, ["droppedRows"] = _recorder.DroppedRows };
        }
    }
}
