#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Aif.Tests
{
    internal sealed class WindowCommands
    {
        private RowWindow _window = null!;
        private TwinBatch _batch = null!;
        private Row _row = null!;
        private int _gapCount;

        public void AddTo(Dictionary<string, Func<JsonObject, object?>> commands)
        {
            commands["window.open"] = Open;
            commands["window.add"] = command => command.List<JsonObject>("rows").Select(Add).ToList();
            commands["window.leave"] = command => Wire.Done(() => _window.Leave(Wire.Player(command)));
            commands["window.newRound"] = _ => Wire.Done(_window.NewRound);
            commands["window.inputs"] = Inputs;
            commands["window.outputs"] = Outputs;
            commands["window.allocations"] = Allocations;
        }

        private object Open(JsonObject command)
        {
            TwinMetadata metadata = command["onnx"] is string path
                ? TwinMetadata.FromOnnx(File.ReadAllBytes(path))
                : TwinMetadata.FromJson(command.Text("json"));
            _window = new RowWindow(metadata);
            _gapCount = (int)command.Number("gapCount");
            _batch = new TwinBatch(_window, (int)command.Number("capacity"), _gapCount);
            _row = new Row(metadata.Layout);
            return metadata.Model;
        }

        private bool Add(JsonObject fields) =>
            _window.Add(Wire.Player(fields), Wire.Tick(fields), Wire.Fill(_row, fields));

        private object Inputs(JsonObject command)
        {
            _batch.Clear();
            foreach (JsonObject ask in command.List<JsonObject>("asks"))
                _batch.Add(Wire.Player(ask), Wire.Tick(ask), (int)(ask["stepTicks"] as double? ?? 1));
            var result =
                new JsonObject { ["players"] = Enumerable.Range(0, _batch.Count).Select(_batch.Player).ToList() };
            foreach (TwinTensor tensor in _batch.Inputs)
            {
                byte[] bytes = new byte[Buffer.ByteLength(tensor.Data)];
                Buffer.BlockCopy(tensor.Data, 0, bytes, 0, bytes.Length);
                result[tensor.Name] =
                    new JsonObject { ["shape"] = tensor.Shape, ["data"] = Convert.ToBase64String(bytes) };
            }
            return result;
        }

        private object Outputs(JsonObject command)
        {
            foreach (TwinTensor tensor in _batch.Outputs)
            {
                byte[] bytes = Convert.FromBase64String(command.Text(tensor.Name));
                Buffer.BlockCopy(bytes, 0, tensor.Data, 0, Buffer.ByteLength(tensor.Data));
            }
            var predictions = new List<JsonObject>();
            for (int slot = 0; slot < _batch.Count; slot++)
            {
                for (int gap = 0; gap < _gapCount; gap++)
                {
                    _batch.Read(slot, _row, gap);
                    predictions.Add(new JsonObject
                    {
                        ["player"] = _batch.Player(slot),
                        ["radius"] = _batch.Radius(slot, gap),
                        ["cells"] = Wire.Cells(_row),
                    });
                }
            }
            return predictions;
        }

        /// <summary>
        /// The bytes that 1,000 frames allocate, after a first one. Each adds the row for every player, and asks.
        /// </summary>
        private object Allocations(JsonObject command)
        {
            Wire.Fill(_row, command);
            var predicted = new Row(_row.Layout);
            int players = _batch.Inputs[0].Shape[0];
            void Frames(int from, int to)
            {
                for (int tick = from; tick < to; tick++)
                {
                    _batch.Clear();
                    for (int player = 0; player < players; player++) _window.Add(player, tick, _row);
                    for (int player = 0; player < players; player++) _batch.Add(player, tick + 1);
                    for (int slot = 0; slot < _batch.Count; slot++) _batch.Read(slot, predicted);
                }
            }
            return new[] { Wire.AllocatedBy(() => Frames(0, 1)), Wire.AllocatedBy(() => Frames(1, 1001)) };
        }
    }
}
