#include "widgets/source_view.h"

#include <Qsci/qscilexercpp.h>

#include <QAction>
#include <QFontDatabase>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QRegularExpression>
#include <QScrollBar>
#include <QToolTip>

#include "models/snapshot.h"
#include "reel/replay/hits.h"
#include "widgets/panes.h"
#include "widgets/theme.h"

namespace reel::viewer {
namespace {

using replay::Direction;

enum Margin : std::uint8_t { LineMargin, CountMargin, ArrowMargin };
enum Marker : std::uint8_t { Arrow, RunningLine, CallingLine, CrashLine };
constexpr int kCountStyle = 120;

}  // namespace

SourceView::SourceView(Cursor& cursor) : cursor_(cursor) {
  setLexer(new QsciLexerCPP(this));
  lexer()->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  SendScintilla(SCI_SETPROPERTY, "lexer.cpp.track.preprocessor", "0");  // it does not know the build's macros
  setObjectName("source");
  setAcceptDrops(false);
  setUtf8(true);
  setReadOnly(true);
  setTabWidth(4);
  setScrollWidth(1);
  setScrollWidthTracking(true);
  setMarginType(LineMargin, NumberMargin);
  setMarginType(CountMargin, TextMarginRightJustified);
  setMarginType(ArrowMargin, SymbolMargin);
  setMarginMarkerMask(CountMargin, 0);
  setMarginMarkerMask(ArrowMargin, 1 << Arrow);
  markerDefine(RightArrow, Arrow);
  for (const Marker marker : {RunningLine, CallingLine, CrashLine}) markerDefine(Background, marker);
  for (const Margin margin : {LineMargin, CountMargin, ArrowMargin}) setMarginSensitivity(margin, true);
  applyTheme();
  setMarginWidth(ArrowMargin, "00");

  addObjectActions(this, cursor, [this]() -> std::optional<Subject> {
    const QString expression = hasSelectedText() ? selectedText() : expressionAt(SendScintilla(SCI_GETCURRENTPOS));
    return expression.isEmpty() ? std::nullopt : std::optional(cursor_.subject(expression));
  });
  for (const Direction direction : {Direction::Forward, Direction::Backward}) {
    const bool isForward = direction == Direction::Forward;
    addAction(isForward ? "Run to this line" : "Run back to this line",
              isForward ? QKeySequence(Qt::Key_F5) : Qt::CTRL | Qt::Key_F5, this,
              [=, this] { source_ != nullptr ? cursor_.goToLine(source_, caretLine(), direction, false) : void(); });
  }
  connect(&cursor, &Cursor::moved, this, &SourceView::follow);
  connect(verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] { isScrolledAway_ = true; });
}

void SourceView::applyTheme() {
  const Theme& theme = Theme::current();
  const QPalette colors = QGuiApplication::palette();
  lexer()->setDefaultPaper(colors.color(QPalette::Base));
  lexer()->setPaper(colors.color(QPalette::Base));
  lexer()->setColor(colors.color(QPalette::Text));
  using Cpp = QsciLexerCPP;
  for (const int style : {Cpp::Comment, Cpp::CommentLine, Cpp::CommentDoc, Cpp::CommentLineDoc, Cpp::CommentDocKeyword,
                          Cpp::CommentDocKeywordError})
    lexer()->setColor(theme.comment, style);
  for (const int style : {Cpp::DoubleQuotedString, Cpp::SingleQuotedString, Cpp::RawString})
    lexer()->setColor(theme.literal, style);
  for (const int style : {Cpp::Keyword, Cpp::PreProcessor}) lexer()->setColor(theme.keyword, style);
  lexer()->setColor(theme.number, Cpp::Number);
  SendScintilla(SCI_STYLESETBACK, STYLE_DEFAULT, colors.color(QPalette::Base));
  setCaretForegroundColor(colors.color(QPalette::Text));
  setSelectionBackgroundColor(colors.color(QPalette::Highlight));
  resetSelectionForegroundColor();
  setMarginsFont(lexer()->font(0));
  setMarginsBackgroundColor(colors.color(QPalette::AlternateBase));
  setMarginsForegroundColor(theme.quiet);
  SendScintilla(SCI_STYLESETFORE, kCountStyle, theme.accent);
  SendScintilla(SCI_STYLESETBACK, kCountStyle, colors.color(QPalette::AlternateBase));
  SendScintilla(SCI_STYLESETSIZE, kCountStyle, lexer()->font(0).pointSize() - 1);
  setMarkerForegroundColor(theme.doubt, Arrow);
  for (const auto& [marker, color] : {std::pair{Arrow, theme.doubt},
                                      {RunningLine, theme.running},
                                      {CallingLine, theme.calling},
                                      {CrashLine, theme.crashed}})
    setMarkerBackgroundColor(color, marker);
}

bool SourceView::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange && lexer() != nullptr) applyTheme();
  // The editor would take the window's keys for its own.
  if (event->type() == QEvent::ShortcutOverride) return event->ignore(), false;
  return QsciScintilla::event(event);
}

bool SourceView::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::ContextMenu)
    return QMenu::exec(actions(), static_cast<QContextMenuEvent*>(event)->globalPos()), true;
  if (event->type() != QEvent::ToolTip) return QsciScintilla::viewportEvent(event);
  hover(static_cast<QHelpEvent*>(event)->pos());
  return true;
}

void SourceView::follow() {
  story_.clear();
  if (cursor_.snapshot()->location.source != nullptr) showSource(cursor_.snapshot()->location.source);
  markLine();
  storyRequest_ = cursor_.askNearFirst([this](const Inquiry& inquiry, replay::Effort effort) {
    const auto story = replay::storyOfCall(*inquiry.state, inquiry.frame, effort);
    inquiry.queue.answer([this, story] { story_ = story.answer, viewport()->update(); });
    return story.isWhole;
  });
}

void SourceView::showSource(const replay::Source* source) {
  if (std::exchange(source_, source) == source) return;
  setText(source->text.empty() ? "// The compiler could not read this file, so the dump does not have its text."
                               : toQString(source->text));
  setMarginWidth(LineMargin, QString::number(lines()) + "0");
  clearMarginText();
  markLine();
  counts_ = cursor_.ask([this, source](const Inquiry& inquiry) {
    inquiry.queue.answer([this, counts = replay::hitCounts(inquiry.recording, *source)] { showCounts(counts); });
  });
}

void SourceView::showCounts(const std::map<std::uint32_t, std::uint64_t>& counts) {
  if (cursor_.isPreview()) return;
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
  const int first = firstVisibleLine();
  if (caretLine() != snapshot->location.line) setCursorPosition(line, 0);
  revealCaret(first);
}

/// In the middle, unless it is well inside the view from that first line.
void SourceView::revealCaret(int first) {
  constexpr int kEdgeLines = 2;
  const int line = static_cast<int>(caretLine()) - 1;
  const int visible = static_cast<int>(SendScintilla(SCI_LINESONSCREEN));
  setFirstVisibleLine(
      line < first + kEdgeLines || line >= first + visible - kEdgeLines ? std::max(0, line - visible / 2) : first);
  isScrolledAway_ = false;
}

void SourceView::resizeEvent(QResizeEvent* event) {
  QsciScintilla::resizeEvent(event);
  if (!isScrolledAway_) revealCaret(firstVisibleLine());
}

const replay::LineStory* SourceView::storyOf(std::uint32_t line) const {
  const auto found = story_.find(line);
  return found != story_.end() && cursor_.snapshot()->location.source == source_ ? &found->second : nullptr;
}

bool SourceView::isDimmed(std::uint32_t line) const {
  const replay::LineStory* story = storyOf(line);
  return story != nullptr && !story->before && !story->after;
}

QString SourceView::valuesAt(std::uint32_t line) const {
  QStringList parts;
  if (const replay::LineStory* story = storyOf(line)) {
    for (const auto& [name, value] : story->values) parts << toQString(name) + " = " + toQString(value.text);
  }
  return parts.join(",  ");
}

void SourceView::paintEvent(QPaintEvent* event) {
  QsciScintilla::paintEvent(event);
  QPainter painter(viewport());
  QFont font = lexer()->font(0);
  font.setItalic(true);
  painter.setFont(font);
  const int left = marginWidth(LineMargin) + marginWidth(CountMargin) + marginWidth(ArrowMargin);
  const int right = viewport()->width();
  const int letter = painter.fontMetrics().horizontalAdvance('0');
  QColor veil = QGuiApplication::palette().color(QPalette::Base);
  for (int line = firstVisibleLine(), top = 0; top < viewport()->height() && line < lines();
       top += textHeight(line++)) {
    veil.setAlpha(165);
    if (isDimmed(line + 1)) painter.fillRect(left, top, right - left, textHeight(line), veil);
    const QString values = valuesAt(line + 1);
    if (values.isEmpty()) continue;
    // Where the line is too long, they cover its end.
    const int end =
        static_cast<int>(SendScintilla(SCI_POINTXFROMPOSITION, 0UL, SendScintilla(SCI_GETLINEENDPOSITION, line)));
    const int width = painter.fontMetrics().horizontalAdvance(values) + letter;
    const int x = std::max(left, std::min(end + 2 * letter, right - std::min(width, (right - left) / 4)));
    const QRect box(x, top + 1, std::min(width, right - x), textHeight(line) - 1);
    veil.setAlpha(255);
    QColor tint = Theme::current().accent;
    tint.setAlpha(28);
    painter.fillRect(box, veil);
    painter.fillRect(box, tint);
    const bool isExact = std::ranges::all_of(
        storyOf(line + 1)->values, [](const auto& one) { return one.second.certainty == replay::Certainty::Exact; });
    painter.setPen(isExact ? Theme::current().accent : Theme::current().doubt);
    painter.drawText(box.adjusted(letter / 2, -1, 0, 0), Qt::AlignVCenter | Qt::TextDontClip,
                     painter.fontMetrics().elidedText(values, Qt::ElideRight, box.width() - letter / 2));
  }
}

std::uint32_t SourceView::caretLine() const {
  return SendScintilla(SCI_LINEFROMPOSITION, SendScintilla(SCI_GETCURRENTPOS)) + 1;
}

QString SourceView::expressionAt(long position) const {
  static const QRegularExpression kPath(R"((?:[A-Za-z_]\w*(?:\[[^\[\]()=]*\])*(?:\.|->|::))*[A-Za-z_]\w*$)");
  const long end = SendScintilla(SCI_WORDENDPOSITION, position, 1L);
  const long start = SendScintilla(SCI_POSITIONFROMLINE, SendScintilla(SCI_LINEFROMPOSITION, position));
  return position < 0
             ? QString()
             : kPath.match(text(static_cast<int>(std::max(start, end - 200)), static_cast<int>(end))).captured();
}

void SourceView::hover(QPoint point) {
  const QString expression = expressionAt(SendScintilla(SCI_POSITIONFROMPOINTCLOSE, point.x(), point.y()));
  const QString beside = valuesAt(firstVisibleLine() + point.y() / textHeight(0) + 1);
  if (expression.isEmpty())
    return QToolTip::showText(viewport()->mapToGlobal(point), beside.isEmpty() ? "" : plainToolTip(beside), viewport());
  hover_ = cursor_.askNow([this, expression, point](const Inquiry& inquiry) {
    const auto value = inquiry.state->evaluate(expression.toStdString(), inquiry.frame);
    if (!value) return;
    inquiry.queue.answer(
        [this, point, row = rowOf(inquiry.recording, *inquiry.state, {expression.toStdString(), *value})] {
          QToolTip::showText(viewport()->mapToGlobal(point), toolTipOf(row), viewport());
        });
  });
}

/// To its nearest hit in this call, looking up for a line above; or else to its next hit.
void SourceView::goToLine(std::uint32_t line) {
  const replay::LineStory* story = line != cursor_.snapshot()->location.line ? storyOf(line) : nullptr;
  const bool looksBack =
      story != nullptr && story->before && (line < cursor_.snapshot()->location.line || !story->after);
  const auto moment = story == nullptr ? std::nullopt : looksBack ? story->before : story->after;
  moment ? cursor_.goTo(*moment) : cursor_.goToLine(source_, line, Direction::Forward, true);
}

void SourceView::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::RightButton) return QsciScintilla::mousePressEvent(event);
  if (!hasSelectedText())
    SendScintilla(SCI_GOTOPOS, SendScintilla(SCI_POSITIONFROMPOINT, event->pos().x(), event->pos().y()));
}

void SourceView::mouseReleaseEvent(QMouseEvent* event) {
  QsciScintilla::mouseReleaseEvent(event);
  if (event->button() != Qt::LeftButton || hasSelectedText() || source_ == nullptr) return;
  const long position = SendScintilla(SCI_POSITIONFROMPOINT, std::max(event->pos().x(), 0), event->pos().y());
  const std::uint32_t line = SendScintilla(SCI_LINEFROMPOSITION, position) + 1;
  // A click in the cursor's own line only chooses a name.
  if (line != cursor_.snapshot()->location.line || source_ != cursor_.snapshot()->location.source) goToLine(line);
}

void SourceView::keyPressEvent(QKeyEvent* event) {
  if (source_ != nullptr && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter))
    return goToLine(caretLine());
  if (event->key() == Qt::Key_Tab || event->key() == Qt::Key_Backtab)
    return void(QWidget::focusNextPrevChild(event->key() == Qt::Key_Tab));  // NOLINT(*-parent-virtual-call)
  QsciScintilla::keyPressEvent(event);
}

}  // namespace reel::viewer
