#include <QFontDatabase>
#include <QHeaderView>
#include <QTableView>

#include "widgets/panes.h"
#include "widgets/row_pane.h"

namespace reel::viewer {
namespace {

constexpr std::uint64_t kBytesPerRow = 8;
constexpr std::uint64_t kFewestBytes = 256;

/// A byte without a value is "??", and one that is not exact has a "?" after it.
Rows rowsAt(const Inquiry& inquiry, std::uint64_t address, std::uint64_t count) {
  Rows rows(count, {{"", "", ""}});
  const std::vector<replay::Byte> bytes = inquiry.state->bytesAt(address, count * kBytesPerRow);
  for (std::uint64_t i = 0; i < bytes.size(); ++i) {
    Row& row = rows[i / kBytesPerRow];
    const auto [value, mark] = bytes[i];
    const bool isKnown = hasValue(mark.certainty);
    if (i % kBytesPerRow == 0) row.cells[0] = QString::number(address + i, 16);
    row.cells[1] +=
        isKnown
            ? QString("%1%2").arg(value, 2, 16, QChar('0')).arg(mark.certainty == replay::Certainty::Exact ? ' ' : '?')
            : "?? ";
    row.cells[2] += !isKnown ? QChar(' ') : value >= ' ' && value <= '~' ? QChar(value) : QChar(u'·');
  }
  return rows;
}

class MemoryPane : public RowPane {
 public:
  explicit MemoryPane(Cursor& cursor) : RowPane(cursor, "memory", Shape::List, {"Address", "Bytes", "Text"}, {}) {
    view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    QHeaderView* header = qobject_cast<QTableView*>(view)->horizontalHeader();
    header->setFont(font());
    header->resizeSection(0, view->fontMetrics().horizontalAdvance(QString(14, '0')));
    header->resizeSection(1, view->fontMetrics().horizontalAdvance(QString(3 * kBytesPerRow + 2, '0')));
    header->resizeSection(2, view->fontMetrics().horizontalAdvance(QString(kBytesPerRow + 2, '0')));
    box_ = addBox("memoryOf", "The bytes of: an object or a pointer", 1,
                  [this] { locate(this->cursor.subject(box_->text())); });
    setFocusProxy(box_);
    setEmptyText("Choose a variable and press Ctrl+M, to see its bytes as the cursor moves.");
    connect(&cursor, &Cursor::moved, this, [this] { model->refresh(); });
    connect(&cursor, &Cursor::inspected, this, [this](Cursor::Aspect aspect, const Subject& chosen) {
      if (aspect == Cursor::Aspect::Memory) box_->setText(chosen.expression), locate(chosen);
    });
  }

 private:
  void locate(const Subject& subject) {
    request_ = cursor.ask([this, subject](const Inquiry& inquiry) {
      const auto object =
          inquiry.find(subject).and_then([](const auto& found) { return found.first.placeOf(found.second); });
      inquiry.queue.answer([this, object] {
        if (!object) return model->setRows({}), setEmptyText(toQString(object.error().message));
        model->setPages((std::max(object->second, kFewestBytes) + kBytesPerRow - 1) / kBytesPerRow,
                        [start = object->first](const Inquiry& later, std::uint64_t first, std::uint64_t count) {
                          return rowsAt(later, start + first * kBytesPerRow, count);
                        });
      });
    });
  }

  QLineEdit* box_;
  Request request_;
};

}  // namespace

QWidget* newMemoryPane(Cursor& cursor) { return new MemoryPane(cursor); }

}  // namespace reel::viewer
