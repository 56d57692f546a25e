#include "widgets/source_view.h"

#include <Qsci/qscilexercpp.h>

#include <QFontDatabase>
#include <QKeyEvent>

namespace reel::viewer {
namespace {

enum Margin : std::uint8_t { LineMargin, CountMargin, ArrowMargin };
enum Marker : std::uint8_t { Arrow, RunningLine, CallingLine, CrashLine };
constexpr int kCountStyle = 120;

const QColor kMarginColor(0xf3, 0xf4, 0xf6);
const QColor kQuietColor(0x6b, 0x72, 0x80);

}  // namespace

SourceView::SourceView(Cursor& cursor) : cursor_(cursor) {
  const QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  auto* lexer = new QsciLexerCPP(this);
  lexer->setFont(font);
  lexer->setDefaultPaper(Qt::white);
  lexer->setPaper(Qt::white);
  setLexer(lexer);
  SendScintilla(SCI_SETPROPERTY, "lexer.cpp.track.preprocessor", "0");  // it does not know the build's macros
  setObjectName("source");
  setUtf8(true);
  setReadOnly(true);
  setTabWidth(4);
  setScrollWidth(1);
  setScrollWidthTracking(true);

  setMarginsFont(font);
  setMarginsBackgroundColor(kMarginColor);
  setMarginsForegroundColor(kQuietColor);
  setMarginType(LineMargin, NumberMargin);
  setMarginType(CountMargin, TextMarginRightJustified);
  setMarginType(ArrowMargin, SymbolMargin);
  setMarginMarkerMask(CountMargin, 0);
  setMarginMarkerMask(ArrowMargin, 1 << Arrow);
  setMarginWidth(ArrowMargin, "00");
  SendScintilla(SCI_STYLESETFORE, kCountStyle, QColor(0x25, 0x63, 0xeb));
  SendScintilla(SCI_STYLESETBACK, kCountStyle, kMarginColor);
  SendScintilla(SCI_STYLESETSIZE, kCountStyle, font.pointSize() - 1);
  markerDefine(RightArrow, Arrow);
  setMarkerBackgroundColor(QColor(0xf5, 0x9e, 0x0b), Arrow);
  for (const auto& [marker, color] : {std::pair{RunningLine, QColor(0xfe, 0xf3, 0xc7)},
                                      {CallingLine, QColor(0xdc, 0xfc, 0xe7)},
                                      {CrashLine, QColor(0xfe, 0xca, 0xca)}}) {
    markerDefine(Background, marker);
    setMarkerBackgroundColor(color, marker);
  }
  for (const Margin margin : {LineMargin, CountMargin, ArrowMargin}) setMarginSensitivity(margin, true);

  connect(&cursor, &Cursor::moved, this, [this] {
    if (cursor_.snapshot()->location.source != nullptr) showSource(cursor_.snapshot()->location.source);
    markLine();
  });
}

void SourceView::showSource(const replay::Source* source) {
  if (std::exchange(source_, source) == source) return;
  setText(source->text.empty() ? "// The compiler could not read this file, so the dump does not have its text."
                               : toQString(source->text));
  setMarginWidth(LineMargin, QString::number(lines()) + "0");
  clearMarginText();
  markLine();
  cursor_.fetchHitCounts(source, [this, source](const Cursor::HitCounts& counts) {
    if (source == source_) showCounts(counts);
  });
}

void SourceView::showCounts(const Cursor::HitCounts& counts) {
  QString widest;
  for (const auto& [line, count] : counts) {
    const QString text = QString("%L1×").arg(count);
    setMarginText(static_cast<int>(line) - 1, text, kCountStyle);
    if (text.size() > widest.size()) widest = text;
  }
  setMarginWidth(CountMargin, widest + "0");
}

void SourceView::markLine() {
  markerDeleteAll();
  const Snapshot* snapshot = cursor_.snapshot();
  if (snapshot == nullptr || snapshot->location.source != source_) return;
  const int line = static_cast<int>(snapshot->location.line) - 1;
  markerAdd(line, Arrow);
  markerAdd(line, snapshot->frame != 0 ? CallingLine : snapshot->isCrash ? CrashLine : RunningLine);
  constexpr int kEdgeLines = 2;
  const int first = firstVisibleLine();
  const int visible = static_cast<int>(SendScintilla(SCI_LINESONSCREEN));
  setCursorPosition(line, 0);
  setFirstVisibleLine(
      line < first + kEdgeLines || line >= first + visible - kEdgeLines ? std::max(0, line - visible / 2) : first);
}

void SourceView::mouseReleaseEvent(QMouseEvent* event) {
  QsciScintilla::mouseReleaseEvent(event);
  if (event->button() != Qt::LeftButton || hasSelectedText() || source_ == nullptr) return;
  const QPoint point = event->position().toPoint();
  const long position = SendScintilla(SCI_POSITIONFROMPOINT, std::max(point.x(), 0), point.y());
  cursor_.goToLine(source_, SendScintilla(SCI_LINEFROMPOSITION, position) + 1);
}

void SourceView::keyPressEvent(QKeyEvent* event) {
  if (source_ != nullptr && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)) {
    cursor_.goToLine(source_, SendScintilla(SCI_LINEFROMPOSITION, SendScintilla(SCI_GETCURRENTPOS)) + 1);
  } else {
    QsciScintilla::keyPressEvent(event);
  }
}

}  // namespace reel::viewer
