#pragma once

#include <QColor>
#include <QIcon>

#include <string_view>

namespace reel::viewer {

/// The colours that the palette has no role for.
struct Theme {
  QColor quiet;
  QColor accent;
  QColor doubt;
  QColor danger;
  QColor changed;  // and the next three are backgrounds
  QColor running;
  QColor calling;
  QColor crashed;
  QColor keyword;
  QColor comment;
  QColor literal;
  QColor number;
  bool isDark = false;

  static const Theme& current();
  /// Gives the application its style and palette, and so every widget a PaletteChange.
  /// That which the user chose last, or else the desktop's.
  static void applyChosen();
  static void apply(bool isDark);

  /// The same for each call of a function.
  [[nodiscard]] QColor of(std::string_view function) const;
};

enum class Glyph : std::uint8_t { Over, Into, Out, Edge, Retrace, Bookmark };
/// It is drawn anew for each size and theme. One that goes backwards is the mirror image.
QIcon iconOf(Glyph glyph, bool isBackward = false);

}  // namespace reel::viewer
