#include <QHeaderView>
#include <QTableView>

#include "reel/replay/profile.h"
#include "reel/replay/tuning.h"
#include "widgets/panes.h"
#include "widgets/row_pane.h"

namespace reel::viewer {
namespace {

using replay::FunctionProfile;

constexpr std::array kColumns{&FunctionProfile::calls,   &FunctionProfile::totalNs, &FunctionProfile::selfNs,
                              &FunctionProfile::leastNs, &FunctionProfile::meanNs,  &FunctionProfile::greatestNs};

class ProfilePane : public RowPane {
 public:
  explicit ProfilePane(Cursor& cursor)
      : RowPane(cursor, "profile", Shape::List, {"Function", "Calls", "Total", "Self", "Least", "Mean", "Greatest"},
                {0, 14, 10, 10, 10, 10, 11}),
        header_(qobject_cast<QTableView*>(view)->horizontalHeader()) {
    header_->setSortIndicatorShown(true);
    header_->setSortIndicator(3, Qt::DescendingOrder);
    connect(header_, &QHeaderView::sortIndicatorChanged, this, &ProfilePane::list);
    connect(view, &QAbstractItemView::clicked, this, [this](const QModelIndex& row) {
      if (row.isValid()) this->cursor.goTo(toQString(all_[row.row()].function.function));
    });
    setEmptyText("Timing each call…");
    whenVisible([this] {
      request_ = this->cursor.ask(
          [this](const Inquiry& inquiry) {
            inquiry.queue.answer([this, all = replay::profile(inquiry.recording, {}, inquiry.recording.end()),
                                  remark = replay::precisionOf(inquiry.recording).text()] {
              all_ = all, remark_ = toQString(remark);
              list();
            });
          },
          JobQueue::Urgency::Idle);
    });
  }

 private:
  void list() {
    const int column = header_->sortIndicatorSection();
    if (column == 0)
      std::ranges::stable_sort(all_, {}, [](const FunctionProfile& one) { return one.function.function; });
    if (column != 0) std::ranges::stable_sort(all_, {}, kColumns.at(column - 1));
    if (header_->sortIndicatorOrder() == Qt::DescendingOrder) std::ranges::reverse(all_);
    Rows rows;
    for (const FunctionProfile& one : all_) {
      Row& row = rows.emplace_back(Row{{toQString(one.function.function), QString("%L1").arg(one.calls)}});
      for (const auto time : std::span(kColumns).subspan(1)) row.cells << toQString(replay::formatDuration(one.*time));
    }
    model->setRows(std::move(rows));
    if (!remark_.isEmpty()) emit model->fed(remark_);
  }

  QHeaderView* header_;
  std::vector<FunctionProfile> all_;
  QString remark_;
  Request request_;
};

}  // namespace

QWidget* newProfilePane(Cursor& cursor) { return new ProfilePane(cursor); }

}  // namespace reel::viewer
