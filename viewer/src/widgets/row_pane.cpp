#include "widgets/row_pane.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QTableView>
#include <QTimer>
#include <QTreeView>

#include "widgets/theme.h"

namespace reel::viewer {
namespace {

class RowDelegate : public QStyledItemDelegate {
 public:
  RowDelegate(RowPane& pane, bool dims) : QStyledItemDelegate(&pane), pane_(pane), dims_(dims) {}

 protected:
  void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
    QStyledItemDelegate::initStyleOption(option, index);
    const Row* row = pane_.model->rowAt(index);
    const Snapshot* now = pane_.cursor.snapshot();
    if (row == nullptr || now == nullptr) return;
    option->font.setBold(row->end ? row->moment <= now->moment && now->moment < row->end : row->moment == now->moment);
    if (dims_ && row->moment > now->moment) option->palette.setColor(QPalette::Text, Theme::current().quiet);
    if (row->isDoubtful && index.column() + 1 == pane_.model->columnCount())
      option->palette.setColor(QPalette::Text, Theme::current().doubt);
  }

 private:
  RowPane& pane_;
  bool dims_;
};

QHeaderView* headerOf(QAbstractItemView* view) {
  auto* tree = qobject_cast<QTreeView*>(view);
  return tree != nullptr ? tree->header() : qobject_cast<QTableView*>(view)->horizontalHeader();
}

/// A tree keeps an item for each row, and a table of millions does not.
QAbstractItemView* newView(RowPane::Shape shape) {
  if (shape == RowPane::Shape::Tree) {
    auto* tree = new QTreeView;
    tree->setUniformRowHeights(true);
    tree->setIndentation(14);
    tree->setExpandsOnDoubleClick(false);
    return tree;
  }
  auto* table = new QTableView;
  table->setShowGrid(false);
  table->setWordWrap(false);
  table->setTabKeyNavigation(false);
  table->verticalHeader()->hide();
  table->verticalHeader()->setMinimumSectionSize(1);
  table->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  table->verticalHeader()->setDefaultSectionSize(table->fontMetrics().height() + 3);
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  table->horizontalHeader()->setHighlightSections(false);
  return table;
}

}  // namespace

void growWithScrolling(QAbstractItemView* view) {
  const auto fetch = [view, model = view->model(), tree = qobject_cast<QTreeView*>(view)] {
    for (QModelIndex row = view->indexAt({0, 0}); row.isValid() && view->visualRect(row).top() < view->height();
         row = tree != nullptr ? tree->indexBelow(row) : row.siblingAtRow(row.row() + 1)) {
      if (row.row() + 1 == model->rowCount(row.parent())) model->fetchMore(row.parent());
    }
  };
  QObject::connect(view->verticalScrollBar(), &QScrollBar::valueChanged, view, fetch);
  QObject::connect(view->verticalScrollBar(), &QScrollBar::rangeChanged, view, fetch, Qt::QueuedConnection);
  QObject::connect(view->model(), &QAbstractItemModel::rowsInserted, view, fetch, Qt::QueuedConnection);
}

RowPane::RowPane(Cursor& cursor, const QString& name, Shape shape, const QStringList& heads, const QList<int>& widths)
    : cursor(cursor), model(new RowModel(cursor, heads, this)), view(newView(shape)) {
  view->setObjectName(name);
  view->setModel(model);
  view->setItemDelegate(new RowDelegate(*this, shape == Shape::List));
  view->setAlternatingRowColors(true);
  view->setSelectionBehavior(QAbstractItemView::SelectRows);
  view->setSelectionMode(QAbstractItemView::SingleSelection);
  view->installEventFilter(this);
  view->viewport()->installEventFilter(this);
  setWidths(widths);
  setFocusProxy(view);
  for (QLabel* label : {empty_, remark_}) label->setTextFormat(Qt::PlainText), label->setEnabled(false);
  empty_->setObjectName(name + "Empty");
  empty_->setAlignment(Qt::AlignCenter);
  empty_->setWordWrap(true);
  remark_->hide();
  (new QVBoxLayout(view->viewport()))->addWidget(empty_);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(2, 2, 2, 0);
  layout->setSpacing(2);
  layout->addLayout(bar);
  layout->addLayout(body, 1);
  layout->addWidget(remark_);
  body->addWidget(view, 3);

  connect(view, &QAbstractItemView::clicked, this, [this](const QModelIndex& index) {
    if (const Row* row = model->rowAt(index); row != nullptr && row->moment) this->cursor.goTo(*row->moment);
  });
  connect(&cursor, &Cursor::moved, view->viewport(), qOverload<>(&QWidget::update));
  connect(model, &RowModel::modelReset, this, [this] { empty_->setVisible(model->rowCount() == 0), remark_->hide(); });
  connect(model, &RowModel::fed, this, [this](const QString& remark) {
    setEmptyText(remark.isEmpty() ? ifNone_ : remark);
    remark_->setText(remark);
    remark_->setVisible(!remark.isEmpty() && model->rowCount() != 0);
  });
  growWithScrolling(view);
}

void RowPane::setWidths(const QList<int>& widths) {
  QHeaderView* header = headerOf(view);
  header->setStretchLastSection(!widths.mid(0, header->count() - 1).contains(0));
  for (int column = 0; column < header->count(); ++column) {
    const int letters = widths.value(column, 18);
    header->setSectionResizeMode(
        column, letters == 0 && !header->stretchLastSection() ? QHeaderView::Stretch : QHeaderView::Interactive);
    header->resizeSection(column, letters * fontMetrics().horizontalAdvance('0'));
  }
}

QLineEdit* RowPane::addBox(const QString& name, const QString& hint, int stretch, const std::function<void()>& accept) {
  auto* box = new QLineEdit;
  box->setObjectName(name);
  box->setPlaceholderText(hint);
  box->setToolTip(plainToolTip(hint));
  connect(box, &QLineEdit::returnPressed, this, [this, accept] { accept(), view->setFocus(); });
  bar->addWidget(box, stretch);
  return box;
}

void RowPane::whenVisible(std::function<void()> work) {
  // A pane behind a tab is shown too, but outside the window.
  waiting_ = std::move(work);
  if (!visibleRegion().isEmpty()) std::exchange(waiting_, nullptr)();
}

bool RowPane::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Paint && waiting_) QTimer::singleShot(0, this, std::exchange(waiting_, nullptr));
  const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
  if (key != Qt::Key_Return && key != Qt::Key_Enter) return QWidget::eventFilter(watched, event);
  emit view->clicked(view->currentIndex());
  return true;
}

void RowPane::setEmptyText(const QString& text) {
  empty_->setText(text);
  empty_->setVisible(model->rowCount() == 0);
}

void RowPane::search(Feed feed, const QString& ifNone) {
  ifNone_ = ifNone;
  model->setFeed(std::move(feed));
  setEmptyText("Searching…");
}

void RowPane::markCurrent() {
  const Snapshot* now = cursor.snapshot();
  if (now == nullptr ||
      view->currentIndex().data(RowModel::StepRole) == QVariant::fromValue<qulonglong>(now->moment.step))
    return;
  int low = 0;
  for (int high = model->rowCount() - 1; low < high;) {
    const int middle = (low + high + 1) / 2;
    model->rowAt(model->index(middle, 0))->moment <= now->moment ? low = middle : high = middle - 1;
  }
  view->setCurrentIndex(model->index(low, 0));
  // New rows are laid out later.
  QTimer::singleShot(0, view, [this] { view->scrollTo(view->currentIndex()); });
}

}  // namespace reel::viewer
