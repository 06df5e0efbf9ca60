#nullable enable
using System;
using System.IO;
using System.Linq;

namespace Aif
{
    /// <summary>The recording.json of a recorder's folder.</summary>
    internal static class LayoutFile
    {
        /// <summary>Writes the file, or checks that the one already there fits the rows to come.</summary>
        public static void Ensure(string folder, GameLayout layout)
        {
            Directory.CreateDirectory(folder);
            string path = Path.Combine(folder, "recording.json");
            if (!File.Exists(path)) Create(path, layout);
            GameLayout found = GameLayout.Parse(File.ReadAllText(path));
            if (found.Fields["mapping"] != null)
                throw new IOException(
                    $"{path} has a \"mapping\", so the folder is for another logger's files. "
                    + "Record to another folder.");
            if (found.TickRate != layout.TickRate || !found.HasSameColumns(layout))
                throw new IOException($"{path} has other columns or another tick rate. Record to another folder.");
        }

        private static void Create(string path, GameLayout layout)
        {
            // A mapping describes another logger's files. Ours are plain, which is version 1.
            var plain = new JsonObject { ["version"] = 1 };
            foreach (string name in layout.Fields.Names.Where(name => name is not ("version" or "mapping")))
                plain[name] = layout.Fields[name];

            // Servers may share the folder, and none must read half a file.
            string draft = $"{path}.{Guid.NewGuid():N}.tmp";
            try
            {
                File.WriteAllText(draft, JsonWriter.Write(plain) + "\n");
                File.Move(draft, path);
            }
            catch (IOException) when (File.Exists(path))
            {
                File.Delete(draft);
            }
        }
    }
}
