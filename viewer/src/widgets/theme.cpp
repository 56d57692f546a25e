#include "widgets/theme.h"

#include <QApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPainterPath>
#include <QSettings>
#include <QToolTip>

namespace reel::viewer {
namespace {

const Theme kLight{0x6b7280, 0x2563eb, 0xb45309, 0xdc2626, 0xfde68a, 0xfef3c7,
                   0xdcfce7, 0xfecaca, 0x7c3aed, 0x64806b, 0x0f766e, 0xc2410c};
const Theme kDark{0x9aa3b0, 0x6ea8fe, 0xf5b14c, 0xff7b72, 0x5c4a14, 0x4a401c, 0x1f3d2b,
                  0x5e2429, 0xc9a0ff, 0x7f9a86, 0x6fd3c4, 0xffa366, true};

class GlyphEngine : public QIconEngine {
 public:
  GlyphEngine(Glyph glyph, bool isBackward) : glyph_(glyph), isBackward_(isBackward) {}

  [[nodiscard]] QIconEngine* clone() const override { return new GlyphEngine(glyph_, isBackward_); }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap image(size);
    image.fill(Qt::transparent);
    QPainter painter(&image);
    paint(&painter, image.rect(), mode, state);
    return image;
  }

  // On a grid of 20 by 20.
  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
    const Theme& theme = Theme::current();
    const bool isStep = glyph_ <= Glyph::Out;
    const QColor color = mode == QIcon::Disabled ? theme.quiet
                         : isStep                ? (isBackward_ ? theme.keyword : theme.accent)
                                                 : QApplication::palette().color(QPalette::Text);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    painter->translate(isBackward_ ? rect.right() + 1 : rect.left(), rect.top());
    painter->scale((isBackward_ ? -1 : 1) * rect.width() / 20.0, rect.height() / 20.0);
    painter->setPen(QPen(color, 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    const auto lines = [&](const QPolygonF& points) { painter->drawPolyline(points); };
    QPainterPath curve;
    switch (glyph_) {
      case Glyph::Over:
        curve.moveTo(2, 11), curve.cubicTo(4, 2, 14, 2, 17, 11), lines({{12.5, 10}, {17, 11.5}, {18.5, 6.5}});
        break;
      case Glyph::Into:
        curve.moveTo(3, 2), curve.quadTo(10, 2, 10, 11), lines({{6.5, 8}, {10, 11.5}, {13.5, 8}});
        break;
      case Glyph::Out:
        curve.moveTo(10, 11), curve.quadTo(10, 4.5, 17, 4.5), lines({{14, 1.5}, {17.5, 4.5}, {14, 7.5}});
        break;
      case Glyph::Edge: lines({{5, 4}, {12, 10}, {5, 16}, {5, 4}}), lines({{15, 4}, {15, 16}}); break;
      case Glyph::Retrace: lines({{3, 10}, {16, 10}}), lines({{11, 5}, {16, 10}, {11, 15}}); break;
      case Glyph::Bookmark: lines({{5, 3}, {15, 3}, {15, 17}, {10, 13}, {5, 17}, {5, 3}}); break;
    }
    painter->drawPath(curve);
    painter->setBrush(color);
    if (isStep) painter->drawEllipse(QPointF(10, 16.5), 1.3, 1.3);
    painter->restore();
  }

 private:
  Glyph glyph_;
  bool isBackward_;
};

}  // namespace

const Theme& Theme::current() {
  return QApplication::palette().color(QPalette::Base).lightness() < 128 ? kDark : kLight;
}

void Theme::applyChosen() { apply(QSettings().value("dark", current().isDark).toBool()); }

void Theme::apply(bool isDark) {
  const Theme& theme = isDark ? kDark : kLight;
  QPalette palette(QColor(isDark ? 0x343841 : 0xf3f4f6), QColor(isDark ? 0x2a2d34 : 0xeef0f3));
  for (const QPalette::ColorRole role :
       {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, isDark ? 0xe4e7eb : 0x1f2328);
    palette.setColor(QPalette::Disabled, role, theme.quiet);
  }
  palette.setColor(QPalette::Base, isDark ? 0x1d2025 : 0xffffff);
  palette.setColor(QPalette::ToolTipBase, isDark ? 0x343841 : 0xfffdf2);
  palette.setColor(QPalette::AlternateBase, isDark ? 0x23262c : 0xf7f8fa);
  palette.setColor(QPalette::PlaceholderText, theme.quiet);
  palette.setColor(QPalette::Highlight, isDark ? 0x2f4f80 : 0xcfe0fc);
  palette.setColor(QPalette::HighlightedText, palette.color(QPalette::Active, QPalette::Text));
  palette.setColor(QPalette::Link, theme.accent);
  QApplication::setStyle("Fusion");
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

QColor Theme::of(std::string_view function) const {
  const auto hue = static_cast<int>(std::hash<std::string_view>()(function) % 360);
  return function.empty() ? quiet : isDark ? QColor::fromHsl(hue, 80, 84) : QColor::fromHsl(hue, 140, 204);
}

QIcon iconOf(Glyph glyph, bool isBackward) { return QIcon(new GlyphEngine(glyph, isBackward)); }

}  // namespace reel::viewer
