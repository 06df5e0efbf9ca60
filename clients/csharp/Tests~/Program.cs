#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Aif.Tests
{
    /// <summary>
    /// Lets test/engines/csharp-*.engine.ts drive the library. Each line of input is a command, and each line of output
    /// is its result or the exception that it threw.
    /// </summary>
    internal static class Program
    {
        private static void Main(string[] args)
        {
            CultureInfo.CurrentCulture = CultureInfo.DefaultThreadCurrentCulture = new CultureInfo(args[0]);
            var commands = new Dictionary<string, Func<JsonObject, object?>>
            {
                ["culture"] = _ => 1.5.ToString(CultureInfo.CurrentCulture),
                ["json"] = command => command.List<string>("texts").Select(Rewrite).ToList(),
                ["reckon"] = command => command.List<JsonObject>("cases").Select(Reckon).ToList(),
            };
            new WindowCommands().AddTo(commands);
            new SidecarCommands().AddTo(commands);
            new RecorderCommands().AddTo(commands);
            Console.InputEncoding = new System.Text.UTF8Encoding(false);
            while (Console.ReadLine() is string line)
            {
                var command = JsonObject.Parse(line);
                var answer = new JsonObject();
                try
                {
                    answer["result"] = commands[command.Text("do")](command);
                }
                catch (Exception error)
                {
                    answer["error"] = $"{error.GetType().Name}: {error.Message}";
                }
                Console.WriteLine(JsonWriter.Write(answer));
            }
        }

        private static string? Rewrite(string text)
        {
            try
            {
                return JsonWriter.Write(JsonParser.Parse(text));
            }
            catch (FormatException)
            {
                return null;
            }
        }

        private static double[] Reckon(JsonObject each)
        {
            var updates = each.List<JsonObject>("updates").Select(update =>
                new PositionUpdate((long)update.Number("time"), update.List<double>("position")));
            return DeadReckoning.Extrapolate(updates.ToList(), (long)each.Number("time"));
        }
    }
}
