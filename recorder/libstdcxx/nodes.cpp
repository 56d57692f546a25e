// Relinking of the nodes of std::map, std::set and std::list. Each wrapper remembers the nodes that the function could
// change, and records the words that it did.
#include <array>
#include <cstring>
#include <initializer_list>

#include "libstdcxx/wrap.h"

namespace reel::libstdcxx {

struct TreeNode {
  enum Colour : int { Red, Black } colour;
  TreeNode* parent;  // of the header: the root
  TreeNode* left;
  TreeNode* right;
};

struct ListNode {
  ListNode* next;
  ListNode* previous;
};

namespace {

class TreeWatch {
 public:
  /// The node, and what is up to `depth` levels below it.
  void add(const TreeNode* node, int depth) {
    if (node == nullptr) return;
    if (count_ == nodes_.size()) {
      __reel_changes(node, sizeof *node);
    } else {
      nodes_[count_++] = {node, *node};
    }
    if (depth == 0) return;
    add(node->left, depth - 1);
    add(node->right, depth - 1);
  }

  void recordChanges() const {
    for (unsigned i = 0; i < count_; ++i) {
      const auto& [node, old] = nodes_[i];
      if (node->colour != old.colour) __reel_wrote(&node->colour, sizeof node->colour);
      for (const auto link : {&TreeNode::parent, &TreeNode::left, &TreeNode::right}) {
        if (node->*link != old.*link) __reel_wrote(static_cast<const void*>(&(node->*link)), sizeof(void*));
      }
    }
  }

 private:
  struct Watched {
    const TreeNode* node;
    TreeNode old;
  };
  std::array<Watched, 256> nodes_;  // enough for a tree that is 64 high
  unsigned count_ = 0;
};

bool isBlack(const TreeNode* node) { return node == nullptr || node->colour == TreeNode::Black; }

const TreeNode* siblingOf(const TreeNode* node) {
  return node->parent->left == node ? node->parent->right : node->parent->left;
}

void recordLinks(std::initializer_list<const ListNode*> nodes) {
  if (!isRecording()) return;
  for (const ListNode* node : nodes) __reel_writes(node, sizeof *node);
}

}  // namespace

// Red uncles are recoloured on the way up. The first black one ends it, with rotations round the grandparent.
REEL_WRAP(void, Insert, "_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_",
          (bool isLeft, TreeNode* node, TreeNode* parent, TreeNode* header)) {
  if (!isRecording()) return realInsert(isLeft, node, parent, header);
  TreeWatch watch;
  watch.add(header, 0);
  for (const TreeNode* above = parent; above != header; above = above->parent->parent) {
    watch.add(above, 1);
    if (isBlack(above)) break;
    watch.add(above->parent, 1);
    if (isBlack(siblingOf(above))) {
      watch.add(above->parent->parent, 0);
      break;
    }
  }
  realInsert(isLeft, node, parent, header);
  __reel_writes(node, sizeof *node);
  watch.recordChanges();
}

// A lack of black moves up while parent, sibling and nephews are all black. Then up to three rotations end it.
REEL_WRAP(TreeNode*, Erase, "_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_",
          (TreeNode * node, TreeNode* header)) {
  if (!isRecording()) return realErase(node, header);
  TreeWatch watch;
  watch.add(header, 0);
  watch.add(node->parent, 0);
  watch.add(node, 1);
  const TreeNode* removed = node;
  if (node->left != nullptr && node->right != nullptr) {
    for (removed = node->right; removed->left != nullptr;) removed = removed->left;
  }
  watch.add(removed, 1);
  for (const TreeNode* lacking = removed; lacking->parent != header; lacking = lacking->parent) {
    const TreeNode* sibling = siblingOf(lacking);
    const bool movesUp = isBlack(lacking->parent) && isBlack(sibling) &&
                         (sibling == nullptr || (isBlack(sibling->left) && isBlack(sibling->right)));
    watch.add(lacking->parent, 0);
    watch.add(sibling, movesUp ? 0 : 3);
    if (movesUp) continue;
    watch.add(lacking->parent->parent, 0);
    break;
  }
  TreeNode* result = realErase(node, header);
  watch.recordChanges();
  return result;
}

REEL_WRAP(void, Hook, "_ZNSt8__detail15_List_node_base7_M_hookEPS0_", (ListNode * node, ListNode* position)) {
  realHook(node, position);
  recordLinks({node, node->previous, position});
}

REEL_WRAP(void, Unhook, "_ZNSt8__detail15_List_node_base9_M_unhookEv", (ListNode * node)) {
  const ListNode old = *node;
  realUnhook(node);
  recordLinks({old.next, old.previous});
}

REEL_WRAP(void, Transfer, "_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_",
          (ListNode * position, ListNode* first, ListNode* end)) {
  const std::array before{position->previous, first->previous, end->previous};
  realTransfer(position, first, end);
  recordLinks({position, first, end, before[0], before[1], before[2]});
}

REEL_WRAP(void, Reverse, "_ZNSt8__detail15_List_node_base10_M_reverseEv", (ListNode * head)) {
  realReverse(head);
  recordLinks({head});
  for (const ListNode* node = head->next; isRecording() && node != head; node = node->next) recordLinks({node});
}

REEL_WRAP(void, Swap, "_ZNSt8__detail15_List_node_base4swapERS0_S1_", (ListNode * a, ListNode* b)) {
  realSwap(a, b);
  recordLinks({a, a->next, a->previous, b, b->next, b->previous});
}

}  // namespace reel::libstdcxx
