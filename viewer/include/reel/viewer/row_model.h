#pragma once

#include <QAbstractItemModel>

#include <map>

#include "reel/viewer/cursor.h"

namespace reel::viewer {

struct Row;
using Rows = std::vector<Row>;

/// Gives the next rows of a list, a batch at a time, on the cursor's thread. `count` rows have been taken so far.
struct Batch {
  Rows rows;
  bool isLast = true;
  QString remark;  // about the whole list
};
using Feed = std::function<Result<Batch>(const Inquiry&, std::size_t count)>;

struct Row {
  QStringList cells;
  std::optional<replay::Moment> moment;
  std::optional<replay::Moment> end;  // of a call
  std::optional<double> number;       // for a plot
  std::uint64_t timeNs = 0;
  bool isDoubtful = false;
  Rows children;
  Feed feed;  // of more children
};

/// A list or tree whose rows lead to moments. It has them all, or takes them from a feed as a view asks for more, or
/// knows their count and fetches the pages that a view looks at.
class RowModel : public QAbstractItemModel {
  Q_OBJECT

 public:
  enum Role : std::uint16_t { StepRole = Qt::UserRole, IsDoubtfulRole };
  using Pages = std::function<Rows(const Inquiry&, std::uint64_t first, std::uint64_t count)>;

  RowModel(Cursor& cursor, QStringList heads, QObject* parent);

  void setHeads(QStringList heads);
  void setRows(Rows rows);
  void setFeed(Feed feed);
  void setPages(std::uint64_t count, Pages pages);
  /// Fetches the pages again, as they are looked at.
  void refresh();
  /// Null for a row whose page has yet to come.
  [[nodiscard]] const Row* rowAt(const QModelIndex& index) const;
  [[nodiscard]] bool isFetching() const { return root_->isFetching; }

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& index) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] bool hasChildren(const QModelIndex& parent) const override;
  [[nodiscard]] bool canFetchMore(const QModelIndex& parent) const override;
  void fetchMore(const QModelIndex& parent) override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 signals:
  /// A batch of the outermost rows has come, or an error in its place.
  void fed(const QString& remark);

 private:
  struct Node {
    Row row;
    Node* parent = nullptr;
    int position = 0;
    std::vector<std::unique_ptr<Node>> children;
    bool isFetching = false;
    Request request;
  };
  struct Page {
    Rows rows;
    Request request;
  };

  void reset(const std::function<void()>& fill);
  static void append(Node& parent, Rows rows);
  /// Null for a row of pages.
  [[nodiscard]] Node* nodeOf(const QModelIndex& index) const;

  Cursor& cursor_;
  QStringList heads_;
  std::unique_ptr<Node> root_ = std::make_unique<Node>();
  int pagedCount_ = 0;
  Pages pager_;
  mutable std::map<int, Page> pages_;
};

}  // namespace reel::viewer
