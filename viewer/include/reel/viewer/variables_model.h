#pragma once

#include <QAbstractItemModel>
#include <QHash>

#include "reel/viewer/cursor.h"

namespace reel::viewer {

/// Watches, locals and globals at the cursor. Members, elements and what pointers lead to are fetched a page at a time,
/// when a view asks for them.
class VariablesModel : public QAbstractItemModel {
 public:
  enum Column : std::uint8_t { Name, Value, Type, ColumnCount };
  enum Role : std::uint16_t {
    PathRole = Qt::UserRole,  // the same row's at another moment
    IsDoubtfulRole,
    IsChangedRole,  // since the cursor was last in this function
    IsWatchRole,
    SinceRole,  // the step at which it was freed, or last seen
  };

  explicit VariablesModel(Cursor& cursor, QObject* parent = nullptr);

  /// Nothing for a row that is no value.
  [[nodiscard]] std::optional<Subject> subjectAt(const QModelIndex& index) const;

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& index) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
  [[nodiscard]] bool hasChildren(const QModelIndex& parent) const override;
  [[nodiscard]] bool canFetchMore(const QModelIndex& parent) const override;
  void fetchMore(const QModelIndex& parent) override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  struct Node {
    VariableRow row;
    QString path;
    Node* parent = nullptr;
    int position = 0;
    bool isFetching = false;
    Request request;
    std::vector<std::unique_ptr<Node>> children;
  };

  void reload();
  void add(Node& parent, const VariableRow& row, const QString& path);
  [[nodiscard]] Node& nodeOf(const QModelIndex& index) const;

  Cursor& cursor_;
  std::unique_ptr<Node> root_ = std::make_unique<Node>();
  QHash<QString, QString> texts_;  // by path
  QHash<QString, QString> earlierTexts_;
};

}  // namespace reel::viewer
