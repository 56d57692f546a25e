#include "rewrite/temporaries.h"

#include <clang/AST/ExprCXX.h>

namespace reel::instrumenter {

using namespace clang;

void removeTemporaries(Stmt& parent) {
  for (Stmt*& node : parent.children()) {
    if (node == nullptr) continue;
    removeTemporaries(*node);
    const auto* read = dyn_cast<ImplicitCastExpr>(node);
    if (isa<ExprWithCleanups, MaterializeTemporaryExpr>(node) ||
        (read != nullptr && read->getCastKind() == CK_LValueToRValue && read->getSubExpr()->isPRValue())) {
      node = *node->child_begin();
    } else if (auto* part = dyn_cast<Expr>(node); part != nullptr && part->isXValue()) {
      part->setValueKind(VK_PRValue);
    }
  }
}

}  // namespace reel::instrumenter
