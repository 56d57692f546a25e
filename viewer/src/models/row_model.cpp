#include "reel/viewer/row_model.h"

namespace reel::viewer {
namespace {

constexpr int kPageRows = 16;
constexpr std::size_t kMostPages = 32;

}  // namespace

RowModel::RowModel(Cursor& cursor, QStringList heads, QObject* parent)
    : QAbstractItemModel(parent), cursor_(cursor), heads_(std::move(heads)) {}

void RowModel::reset(const std::function<void()>& fill) {
  beginResetModel();
  root_ = std::make_unique<Node>();
  pages_.clear();
  pagedCount_ = 0;
  fill();
  endResetModel();
}

void RowModel::append(Node& parent, Rows rows) {
  for (Row& row : rows) {
    Rows children = std::move(row.children);
    parent.children.push_back(
        std::make_unique<Node>(std::move(row), &parent, static_cast<int>(parent.children.size())));
    append(*parent.children.back(), std::move(children));
  }
}

void RowModel::setHeads(QStringList heads) {
  if (heads != heads_) reset([&] { heads_ = std::move(heads); });
}

void RowModel::setRows(Rows rows) {
  reset([&] { append(*root_, std::move(rows)); });
}

void RowModel::setFeed(Feed feed) {
  reset([&] { root_->row.feed = std::move(feed); });
  fetchMore({});
}

void RowModel::setPages(std::uint64_t count, Pages pages) {
  constexpr std::uint64_t kMostRows = 50'000'000;  // a view adds up their heights in an int
  reset([&] { pagedCount_ = static_cast<int>(std::min(count, kMostRows)), pager_ = std::move(pages); });
}

void RowModel::refresh() {
  pages_.clear();
  if (pagedCount_ != 0) emit dataChanged(index(0, 0), index(pagedCount_ - 1, columnCount() - 1));
}

RowModel::Node* RowModel::nodeOf(const QModelIndex& index) const {
  return index.isValid() ? static_cast<Node*>(index.internalPointer()) : root_.get();
}

const Row* RowModel::rowAt(const QModelIndex& index) const {
  if (const Node* node = nodeOf(index)) return index.isValid() ? &node->row : nullptr;
  const int number = index.row() / kPageRows;
  if (!pages_.contains(number)) {
    // The furthest goes, and its request with it.
    if (pages_.size() == kMostPages)
      pages_.erase(number - pages_.begin()->first > pages_.rbegin()->first - number ? pages_.begin()
                                                                                    : std::prev(pages_.end()));
    const int first = number * kPageRows;
    const int count = std::min(kPageRows, pagedCount_ - first);
    auto* self = const_cast<RowModel*>(this);
    pages_[number].request = cursor_.ask(
        [=, pager = pager_](const Inquiry& inquiry) {
          inquiry.queue.answer([=, rows = pager(inquiry, first, count)] {
            self->pages_[number].rows = rows;
            emit self->dataChanged(self->index(first, 0), self->index(first + count - 1, self->columnCount() - 1));
          });
        },
        JobQueue::Urgency::Moment);
  }
  const Rows& rows = pages_[number].rows;
  return std::cmp_less(index.row() % kPageRows, rows.size()) ? &rows[index.row() % kPageRows] : nullptr;
}

QModelIndex RowModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, pagedCount_ != 0 ? nullptr : nodeOf(parent)->children[row].get());
}

QModelIndex RowModel::parent(const QModelIndex& index) const {
  const Node* above = nodeOf(index) != nullptr ? nodeOf(index)->parent : nullptr;
  return above == nullptr || above == root_.get() ? QModelIndex() : createIndex(above->position, 0, above);
}

int RowModel::rowCount(const QModelIndex& parent) const {
  if (pagedCount_ != 0) return parent.isValid() ? 0 : pagedCount_;
  return parent.column() > 0 ? 0 : static_cast<int>(nodeOf(parent)->children.size());
}

int RowModel::columnCount(const QModelIndex& /*parent*/) const { return static_cast<int>(heads_.size()); }

bool RowModel::hasChildren(const QModelIndex& parent) const {
  return rowCount(parent) != 0 || (parent.column() == 0 && nodeOf(parent) != nullptr && nodeOf(parent)->row.feed);
}

// A tree view asks each time that it lays out an open row, so it gets only the first batch that way.
bool RowModel::canFetchMore(const QModelIndex& parent) const { return hasChildren(parent) && rowCount(parent) == 0; }

void RowModel::fetchMore(const QModelIndex& parent) {
  Node* node = nodeOf(parent);
  if (parent.column() > 0 || node == nullptr || !node->row.feed || node->isFetching) return;
  node->isFetching = true;
  node->request =
      cursor_.ask([this, node, feed = node->row.feed, count = node->children.size()](const Inquiry& inquiry) {
        inquiry.queue.answer([this, node, count, batch = feed(inquiry, count)]() mutable {
          if (!batch || batch->isLast) node->row.feed = nullptr;
          if (batch && !batch->rows.empty()) {
            beginInsertRows(node->parent != nullptr ? createIndex(node->position, 0, node) : QModelIndex(),
                            static_cast<int>(count), static_cast<int>(count + batch->rows.size()) - 1);
            append(*node, std::move(batch->rows));
            endInsertRows();
          }
          node->isFetching = false;
          if (node->parent == nullptr) emit fed(batch ? batch->remark : toQString(batch.error().message));
        });
      });
}

QVariant RowModel::data(const QModelIndex& index, int role) const {
  const Row* row = rowAt(index);
  if (row == nullptr) return {};
  const QString text = row->cells.value(index.column());
  switch (role) {
    case Qt::DisplayRole: return text;
    case Qt::ToolTipRole: return text.isEmpty() ? QVariant() : plainToolTip(text);
    case StepRole: return row->moment ? QVariant::fromValue<qulonglong>(row->moment->step) : QVariant();
    case IsDoubtfulRole: return row->isDoubtful;
    default: return {};
  }
}

QVariant RowModel::headerData(int section, Qt::Orientation orientation, int role) const {
  return orientation == Qt::Horizontal && role == Qt::DisplayRole ? heads_.value(section) : QVariant();
}

}  // namespace reel::viewer
