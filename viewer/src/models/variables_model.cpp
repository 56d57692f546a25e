#include "reel/viewer/variables_model.h"

#include <QRegularExpression>

#include "models/snapshot.h"

namespace reel::viewer {
namespace {

constexpr std::uint64_t kPageRows = 100;
constexpr QLatin1Char kWatchPrefix('?');

QString expressionOf(const VariableRow& parent, const QString& name) {
  static const QRegularExpression kOperator(R"([^\w.\[\]>:-])");
  const bool isSimple = !parent.expression.contains(kOperator);
  const QString whole = isSimple ? parent.expression : "(" + parent.expression + ")";
  if (name == "*") return name + whole;
  return whole + (name.startsWith('[') ? "" : parent.type.endsWith('*') ? "->" : ".") + name;
}

}  // namespace

VariablesModel::VariablesModel(Cursor& cursor, QObject* parent) : QAbstractItemModel(parent), cursor_(cursor) {
  connect(&cursor, &Cursor::moved, this, &VariablesModel::reload);
}

void VariablesModel::reload() {
  const Snapshot& snapshot = *cursor_.snapshot();
  beginResetModel();
  earlierTexts_ = std::exchange(texts_, {});
  root_ = std::make_unique<Node>();
  for (const VariableRow& row : snapshot.watches) add(*root_, row, kWatchPrefix + row.name);
  for (const VariableRow& row : snapshot.locals)
    add(*root_, row, toQString(snapshot.location.function) + ':' + row.name);
  if (snapshot.globalCount != 0) add(*root_, {.name = "Globals", .childCount = snapshot.globalCount}, "globals");
  endResetModel();
}

void VariablesModel::add(Node& parent, const VariableRow& row, const QString& path) {
  parent.children.push_back(std::make_unique<Node>(Node{row, path, &parent, static_cast<int>(parent.children.size())}));
  texts_[path] = row.text;
}

VariablesModel::Node& VariablesModel::nodeOf(const QModelIndex& index) const {
  return index.isValid() ? *static_cast<Node*>(index.internalPointer()) : *root_;
}

QModelIndex VariablesModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, nodeOf(parent).children[row].get()) : QModelIndex();
}

QModelIndex VariablesModel::parent(const QModelIndex& index) const {
  const Node* above = nodeOf(index).parent;
  return above == nullptr || above == root_.get() ? QModelIndex() : createIndex(above->position, 0, above);
}

int VariablesModel::rowCount(const QModelIndex& parent) const {
  return parent.column() > 0 ? 0 : static_cast<int>(nodeOf(parent).children.size());
}
int VariablesModel::columnCount(const QModelIndex& /*parent*/) const { return ColumnCount; }
bool VariablesModel::hasChildren(const QModelIndex& parent) const {
  return rowCount(parent) != 0 || (parent.column() == 0 && nodeOf(parent).row.childCount != 0);
}

// A tree view asks each time that it lays out an open row, so it gets only the first page that way.
bool VariablesModel::canFetchMore(const QModelIndex& parent) const {
  return hasChildren(parent) && rowCount(parent) == 0;
}

void VariablesModel::fetchMore(const QModelIndex& parent) {
  Node& node = nodeOf(parent);
  if (parent.column() != 0 || node.isFetching ||
      node.children.size() >= std::min<std::uint64_t>(node.row.childCount, INT_MAX))
    return;
  node.isFetching = true;
  const std::uint64_t first = node.children.size();
  const auto value = node.row.value.type != nullptr ? std::optional(node.row.value) : std::nullopt;
  const auto fill = [this, &node](const std::vector<VariableRow>& rows) {
    const int count = static_cast<int>(node.children.size());
    beginInsertRows(createIndex(node.position, 0, &node), count, count + static_cast<int>(rows.size()) - 1);
    for (VariableRow row : rows) {
      if (node.row.value.type != nullptr) row.expression = expressionOf(node.row, row.name);
      add(node, row, QString("%1/%2").arg(node.path).arg(node.children.size()));
    }
    node.isFetching = false;
    endInsertRows();
  };
  node.request = cursor_.askNow([=, end = std::min(first + kPageRows, node.row.childCount)](const Inquiry& inquiry) {
    const auto globals = value ? std::vector<replay::NamedValue>() : inquiry.state->globals(inquiry.frame);
    // One look at the page is cheaper than one for each of its rows.
    if (const auto start = value && end - first > 1 ? inquiry.state->child(*value, first).value : replay::Value();
        start.address)
      static_cast<void>(
          inquiry.state->bytesAt(*start.address, std::min<std::uint64_t>(start.size() * (end - first), 512)));
    std::vector<VariableRow> rows;
    for (std::uint64_t i = first; i < end; ++i)
      rows.push_back(rowOf(inquiry.recording, *inquiry.state, value ? inquiry.state->child(*value, i) : globals[i]));
    inquiry.queue.answer([fill, rows = std::move(rows)] { fill(rows); });
  });
}

std::optional<Subject> VariablesModel::subjectAt(const QModelIndex& index) const {
  const VariableRow& row = nodeOf(index).row;
  return row.value.type != nullptr ? std::optional(cursor_.subject(row.expression, row.value)) : std::nullopt;
}

QVariant VariablesModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const Node& node = nodeOf(index);
  const VariableRow& row = node.row;
  switch (role) {
    case Qt::DisplayRole: return index.column() == Name ? row.name : index.column() == Value ? row.text : row.type;
    case Qt::ToolTipRole: return row.text.isEmpty() ? QVariant() : toolTipOf(row);
    case PathRole: return node.path;
    case IsDoubtfulRole: return !row.doubt.isEmpty();
    case IsChangedRole: return earlierTexts_.value(node.path, row.text) != row.text;
    case IsWatchRole: return node.parent == root_.get() && node.path.startsWith(kWatchPrefix);
    case SinceRole: return row.since ? QVariant::fromValue<qulonglong>(row.since->step) : QVariant();
    default: return {};
  }
}

QVariant VariablesModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return section == Name ? "Name" : section == Value ? "Value" : "Type";
}

}  // namespace reel::viewer
