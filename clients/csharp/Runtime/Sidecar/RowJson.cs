#nullable enable
namespace Aif
{
    /// <summary>Rows and predictions in the form of the sidecar's messages.</summary>
    internal static class RowJson
    {
        public static JsonObject Write(PlayerId player, long tick, Row row)
        {
            JsonObject inputs = new(), state = new();
            for (int index = 0; index < row.Cells.Length; index++)
            {
                LayoutColumn column = row.Layout.Columns[index];
                if (!row.Cells[index].IsEmpty) (column.IsInput ? inputs : state)[column.Name] = row.Cells[index];
            }
            var fields =
                new JsonObject { ["player"] = player, ["tick"] = tick, ["inputs"] = inputs, ["state"] = state };
            if (row.IsCorrected) fields["corrected"] = true;
            return fields;
        }

        public static StandIn ReadPrediction(JsonObject fields, GameLayout layout)
        {
            JsonObject inputs = fields.Object("inputs"), state = fields.Object("state");
            var row = new Row(layout);
            for (int index = 0; index < row.Cells.Length; index++)
            {
                LayoutColumn column = layout.Columns[index];
                row.Cells[index] = Cell.FromJson((column.IsInput ? inputs : state)[column.Name]);
            }
            return new StandIn(
                PlayerId.FromJson(fields["player"]),
                (long)fields.Number("tick"),
                (long)fields.Number("gap"),
                StandInSource.Sidecar,
                row,
                fields["method"] as string,
                fields["radius"] as double?);
        }
    }
}
