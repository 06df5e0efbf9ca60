#nullable enable
using System;

namespace Aif
{
    /// <summary>What a column holds. The first two kinds are inputs, and the others are state.</summary>
    public enum ColumnKind
    {
        /// <summary>An input with a range.</summary>
        Analogue,
        /// <summary>An input that is 0 or 1.</summary>
        Digital,
        /// <summary>One coordinate.</summary>
        Position,
        /// <summary>An angle.</summary>
        Angle,
        /// <summary>Any other quantity.</summary>
        Number,
        /// <summary>One of a set of values, which may be text.</summary>
        Category,
    }

    /// <summary>One column of a <see cref="GameLayout"/>.</summary>
    public sealed class LayoutColumn
    {
        internal LayoutColumn(string name, JsonObject fields, bool isInput)
        {
            Name = name;
            IsInput = isInput;
            IsOneShot = fields["oneShot"] is true;
            Kind = (fields["kind"], isInput) switch
            {
                ("analogue", true) => ColumnKind.Analogue,
                ("digital", true) => ColumnKind.Digital,
                ("position", false) => ColumnKind.Position,
                ("angle", false) => ColumnKind.Angle,
                ("number", false) => ColumnKind.Number,
                ("category", false) => ColumnKind.Category,
                (_, true) => throw new FormatException($"inputs.{name}: \"kind\" must be analogue or digital."),
                (_, false) =>
                    throw new FormatException($"state.{name}: \"kind\" must be position, angle, number or category."),
            };
        }

        /// <summary>The name, as in recording.json.</summary>
        public string Name { get; }

        /// <summary>What the column holds.</summary>
        public ColumnKind Kind { get; }

        /// <summary>Whether it is an input, and not state.</summary>
        public bool IsInput { get; }

        /// <summary>Whether it is an action such as Fire, which no stand-in repeats.</summary>
        public bool IsOneShot { get; }
    }
}
