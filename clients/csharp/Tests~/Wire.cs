#nullable enable
using System;
using System.Globalization;
using System.Linq;

namespace Aif.Tests
{
    /// <summary>The library's types in the commands' JSON.</summary>
    internal static class Wire
    {
        /// <summary>A 64-bit number is written {"ulong":"1"} or {"long":"-1"}.</summary>
        public static PlayerId Player(JsonObject fields) => fields["player"] switch
        {
            JsonObject id when id["ulong"] is string digits =>
                (PlayerId)ulong.Parse(digits, CultureInfo.InvariantCulture),
            JsonObject id => (PlayerId)long.Parse(id.Text("long"), CultureInfo.InvariantCulture),
            var id => PlayerId.FromJson(id),
        };

        public static object? Done(Action action)
        {
            action();
            return null;
        }

        public static long Tick(JsonObject fields) => (long)fields.Number("tick");

        /// <summary>Refills a row. A float is written {"float":0.1}, and an exact double {"bits":BASE64}.</summary>
        public static Row Fill(Row row, JsonObject fields)
        {
            row.Clear();
            row.IsCorrected = fields["corrected"] is true;
            JsonObject cells = fields.Object("cells");
            foreach (string name in cells.Names)
            {
                row[name] = cells[name] switch
                {
                    JsonObject number when number["bits"] is string bits =>
                        (Cell)BitConverter.ToDouble(Convert.FromBase64String(bits), 0),
                    JsonObject number => (Cell)(float)number.Number("float"),
                    var value => Cell.FromJson(value),
                };
            }
            return row;
        }

        public static JsonObject Cells(Row row)
        {
            var cells = new JsonObject();
            foreach (string name in row.Layout.Columns.Select(column => column.Name)) cells[name] = row[name];
            return cells;
        }

        /// <summary>
        /// The bytes that this thread allocates. Both runtimes have the call, which .NET Standard 2.0 lacks.
        /// </summary>
        public static long AllocatedBy(Action action)
        {
            var allocated = (Func<long>)typeof(GC).GetMethod("GetAllocatedBytesForCurrentThread")!
                .CreateDelegate(typeof(Func<long>));
            long before = allocated();
            action();
            return allocated() - before;
        }
    }
}
