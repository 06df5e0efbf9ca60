#nullable enable
using System;
using System.Collections.Generic;
using System.Text;

namespace Aif
{
    /// <summary>Reads as much of ONNX's Protocol Buffers as it takes to find a model's metadata.</summary>
    internal static class OnnxFile
    {
        private const int MetadataPropsField = 14;
        private const int KeyField = 1;
        private const int ValueField = 2;

        private enum WireType { Varint = 0, Fixed64 = 1, LengthDelimited = 2, Fixed32 = 5 }

        /// <summary>The text under a key of <c>metadata_props</c>, or null if there is none.</summary>
        public static string? FindMetadata(byte[] model, string key)
        {
            foreach (ArraySegment<byte> entry in Fields(new ArraySegment<byte>(model), MetadataPropsField))
                if (TextOf(entry, KeyField) == key) return TextOf(entry, ValueField);
            return null;
        }

        private static string TextOf(ArraySegment<byte> message, int field)
        {
            foreach (ArraySegment<byte> text in Fields(message, field))
                return Encoding.UTF8.GetString(text.Array!, text.Offset, text.Count);
            return "";
        }

        /// <summary>The contents of each length-delimited field with this number.</summary>
        private static IEnumerable<ArraySegment<byte>> Fields(ArraySegment<byte> message, int field)
        {
            byte[] bytes = message.Array!;
            int at = message.Offset, end = at + message.Count;
            while (at < end)
            {
                ulong tag = ReadVarint(bytes, ref at, end);
                var type = (WireType)(tag & 7);
                ulong number = type is WireType.Varint or WireType.LengthDelimited ? ReadVarint(bytes, ref at, end) : 0;
                ulong length = type switch
                {
                    WireType.Varint => 0,
                    WireType.Fixed64 => 8,
                    WireType.LengthDelimited => number,
                    WireType.Fixed32 => 4,
                    _ => throw Malformed(),
                };
                if (length > (ulong)(end - at)) throw Malformed();
                if (type == WireType.LengthDelimited && tag >> 3 == (ulong)field)
                    yield return new ArraySegment<byte>(bytes, at, (int)length);
                at += (int)length;
            }
        }

        private static ulong ReadVarint(byte[] bytes, ref int at, int end)
        {
            ulong value = 0;
            for (int shift = 0; shift < 64 && at < end; shift += 7)
            {
                value |= (ulong)(bytes[at] & 0x7F) << shift;
                if (bytes[at++] < 0x80) return value;
            }
            throw Malformed();
        }

        private static FormatException Malformed() =>
            new("the bytes are not a whole ONNX file. Pass the file that aif export wrote.");
    }
}
