#include "values/contents.h"

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>

#include "values/classes.h"
#include "values/operators.h"

namespace reel::replay {
namespace {

using Form = Contents::Form;

constexpr std::uint64_t kWord = sizeof(void*);

/// An object, and the steps into it that the printers take. Throws ExpressionError where the layout is another.
class Object {
 public:
  Object(View& view, Value value) : view(view), value(std::move(value)) {}

  Object operator/(std::string_view name) const {
    std::vector<std::string_view> passed;
    if (auto part = findMember(view, value, name, passed)) return {view, *part};
    throw ExpressionError("it has no {}", name);
  }
  [[nodiscard]] Number number() const { return view.numberOf(value); }
  [[nodiscard]] const Type& argument(std::size_t index) const {
    if (index >= value.type->typeArguments.size()) throw ExpressionError("it has no such argument");
    return view.types().completed(value.type->typeArguments[index]);
  }
  [[nodiscard]] Value as(const Type& type) const { return View::partOf(value, type, 0); }

  View& view;
  Value value;
};

Number wordAt(View& view, const Number& base, std::uint64_t offset) {
  return view.numberOf(
      {.type = &view.types().basic(TypeKind::Integer, kWord, false),
       .address = static_cast<std::uint64_t>(base.integer) + offset,
       .mark = base.integer == 0 && hasValue(base.mark.certainty) ? Mark{Certainty::NotRecorded} : base.mark});
}

Number addressOf(const Object& object) {
  return {.integer = object.value.address.value_or(0), .mark = object.value.mark};
}

/// The value of a node follows its links.
Value payloadOf(const Number& node, std::uint64_t linkBytes, const Type& type) {
  const std::uint64_t alignment = std::max<std::uint64_t>(type.alignment, 1);
  return {.type = &type,
          .address = static_cast<std::uint64_t>(node.integer) + (linkBytes + alignment - 1) / alignment * alignment,
          .mark = node.mark};
}

Contents elements(Form form, const Number& count, std::function<Value(std::uint64_t)> element) {
  return {.form = form,
          .mark = count.mark,
          .count = static_cast<std::uint64_t>(count.integer),
          .element = std::move(element)};
}

Contents inRow(Form form, const Object& first, const Number& count) {
  Contents contents = elements(form, count, [first](std::uint64_t i) {
    return first.view.dereference(first.value, static_cast<std::int64_t>(i));
  });
  contents.inner = first.value;
  return contents;
}

Contents inNodes(Form form, const Number& count, const Number& first, std::function<Number(const Number&)> next,
                 std::uint64_t linkBytes, const Type& type) {
  return elements(form, count,
                  [nodes = std::make_shared<std::vector<Number>>(1, first), next = std::move(next), linkBytes,
                   &type](std::uint64_t i) {
                    while (nodes->size() <= i && hasValue(nodes->back().mark.certainty))
                      nodes->push_back(next(nodes->back()));
                    return payloadOf((*nodes)[std::min<std::size_t>(i, nodes->size() - 1)], linkBytes, type);
                  });
}

Number distance(const Number& from, const Number& to, std::uint64_t size) {
  return {.integer = (to.integer - from.integer) / std::max<std::uint64_t>(size, 1), .mark = worse(from.mark, to.mark)};
}

Contents inner(Form form, Value value, Mark mark = {}) {
  value.mark = worse(value.mark, mark);
  return {.form = form, .inner = std::move(value)};
}

Contents absent(std::string word, Mark mark) { return {.mark = mark, .word = std::move(word)}; }

Contents string(const Object& text) {
  return inRow(Form::Text, text / "_M_dataplus" / "_M_p", (text / "_M_string_length").number());
}
Contents stringView(const Object& text) { return inRow(Form::Text, text / "_M_str", (text / "_M_len").number()); }
Contents initializerList(const Object& list) {
  return inRow(Form::Sequence, list / "_M_array", (list / "_M_len").number());
}

Contents bitVector(const Object& first, const Object& end) {
  Number count = distance((first / "_M_p").number(), (end / "_M_p").number(), 1);
  const Number rest = (end / "_M_offset").number();
  count = {.integer = 8 * count.integer + rest.integer, .mark = worse(count.mark, rest.mark)};
  return elements(Form::Sequence, count, [&view = first.view, start = (first / "_M_p").number()](std::uint64_t i) {
    return Value{.type = &view.types().basic(TypeKind::Bool, 1, false),
                 .address = static_cast<std::uint64_t>(start.integer) + i / 8,
                 .bitOffset = static_cast<std::uint32_t>(i % 8),
                 .bitWidth = 1,
                 .mark = start.mark};
  });
}

Contents vector(const Object& whole) {
  const Object first = whole / "_M_impl" / "_M_start";
  const Object end = whole / "_M_impl" / "_M_finish";
  if (whole.argument(0).kind == TypeKind::Bool) return bitVector(first, end);
  if (!first.value.type->isPointer()) throw ExpressionError("its pointers are a class");
  return inRow(Form::Sequence, first, distance(first.number(), end.number(), whole.argument(0).size));
}

Contents array(const Object& whole) {
  const Type& type = whole.argument(0);
  return elements(Form::Sequence, {.integer = whole.value.type->valueArguments.front()},
                  [whole, &type](std::uint64_t i) { return View::partOf(whole.value, type, 8 * i * type.size); });
}

Contents span(const Object& whole) {
  const std::int64_t extent = whole.value.type->valueArguments.front();
  return inRow(Form::Sequence, whole / "_M_ptr",
               extent >= 0 ? Number{.integer = extent} : (whole / "_M_extent" / "_M_extent_value").number());
}

Contents deque(const Object& whole) {
  const Type& type = whole.argument(0);
  const Object first = whole / "_M_impl" / "_M_start";
  const Object end = whole / "_M_impl" / "_M_finish";
  const Number perBlock = distance((first / "_M_first").number(), (first / "_M_last").number(), type.size);
  const Number skipped = distance((first / "_M_first").number(), (first / "_M_cur").number(), type.size);
  const Number blocks = distance((first / "_M_node").number(), (end / "_M_node").number(), kWord);
  const Number rest = distance((end / "_M_first").number(), (end / "_M_cur").number(), type.size);
  const Number count{.integer = blocks.integer * perBlock.integer + rest.integer - skipped.integer,
                     .mark = worse(worse(perBlock.mark, skipped.mark), worse(blocks.mark, rest.mark))};
  return elements(Form::Sequence, count, [=, &type, map = (first / "_M_node").number()](std::uint64_t i) {
    const std::uint64_t size = std::max<std::uint64_t>(perBlock.integer, 1);
    const auto position = static_cast<std::uint64_t>(i + skipped.integer);
    Number block = wordAt(whole.view, map, position / size * kWord);
    block.integer += position % size * type.size;
    return payloadOf(block, 0, type);
  });
}

std::function<Number(const Number&)> firstLink(View& view) {
  return [&view](const Number& node) { return wordAt(view, node, 0); };
}

Contents list(const Object& whole) {
  const Object head = whole / "_M_impl" / "_M_node";
  return inNodes(Form::Sequence, (head / "_M_size").number(), (head / "_M_next").number(), firstLink(whole.view),
                 2 * kWord, whole.argument(0));
}

Contents forwardList(const Object& whole) {
  constexpr Wide kLongest = 100'000;  // it keeps no count, and a cycle would have none
  const Number first = (whole / "_M_impl" / "_M_head" / "_M_next").number();
  Number count;
  for (Number node = first;
       count.mark = worse(count.mark, node.mark), hasValue(node.mark.certainty) && node.integer != 0;
       node = wordAt(whole.view, node, 0)) {
    if (++count.integer > kLongest) throw ExpressionError("it is too long");
  }
  return inNodes(Form::Sequence, count, first, firstLink(whole.view), kWord, whole.argument(0));
}

constexpr std::uint64_t kParent = kWord;
constexpr std::uint64_t kLeft = 2 * kWord;
constexpr std::uint64_t kRight = 3 * kWord;
constexpr std::uint64_t kTreeLinks = 4 * kWord;
constexpr int kHighestTree = 128;

Number nextInTree(View& view, Number node) {
  Number next = wordAt(view, node, kRight);
  const bool descends = next.integer != 0;
  for (int height = 0; height < kHighestTree && hasValue(next.mark.certainty); ++height) {
    if (descends) {
      const Number left = wordAt(view, next, kLeft);
      if (left.integer == 0) return {.integer = next.integer, .mark = left.mark};
      next = left;
    } else {
      const Number parent = wordAt(view, {.integer = node.integer, .mark = next.mark}, kParent);
      next = wordAt(view, parent, kRight);
      if (next.integer != node.integer) return {.integer = parent.integer, .mark = next.mark};
      node = parent;
    }
  }
  return {.mark = worse(next.mark, {Certainty::NotRecorded})};
}

Contents tree(const Object& whole) {
  const Object nodes = whole / "_M_t";
  const Number header = addressOf(nodes / "_M_impl" / "_M_header");
  View& view = whole.view;
  const Type& type = nodes.argument(1);
  Contents contents = inNodes(
      whole.value.type->templateName.ends_with("map") ? Form::Map : Form::Sequence,
      (nodes / "_M_impl" / "_M_node_count").number(), wordAt(view, header, kLeft),
      [&view](const Number& node) { return nextInTree(view, node); }, kTreeLinks, type);
  if (nodes.argument(3).templateName != "std::less") return contents;
  contents.search = [&view, header, &type](const std::function<int(const Value&)>& order) {
    std::optional<Value> found;
    Number node = wordAt(view, header, kParent);
    for (int height = 0; height < kHighestTree && node.integer != 0 && hasValue(node.mark.certainty); ++height) {
      const int side = order(payloadOf(node, kTreeLinks, type));
      if (side == 0) found = payloadOf(node, kTreeLinks, type);
      node = wordAt(view, node, side <= 0 ? kLeft : kRight);
    }
    return found || hasValue(node.mark.certainty) ? found : View::without(type, node.mark);
  };
  return contents;
}

Contents hashTable(const Object& whole) {
  const Object table = whole / "_M_h";
  return inNodes(whole.value.type->templateName.ends_with("map") ? Form::Map : Form::Sequence,
                 (table / "_M_element_count").number(), (table / "_M_before_begin" / "_M_nxt").number(),
                 firstLink(whole.view), kWord, table.argument(1));
}

Contents adaptor(const Object& whole) {
  return contentsOf(whole.view, (whole / "c").value).value_or(inner(Form::Inner, (whole / "c").value));
}

void addHeads(const Object& part, int depth, std::map<std::int64_t, Value>& heads) {
  const Type& type = *part.value.type;
  if (type.templateName == "std::_Head_base" && !type.valueArguments.empty()) {
    heads[type.valueArguments.front()] = referentOf(part.view, part.as(part.argument(0)));
    return;
  }
  for (const Type::Member& field : type.members) {
    if (field.kind == format::FieldKind::Base && depth < 1024)
      addHeads({part.view, View::partOf(part.value, *field.type, field.bitOffset)}, depth + 1, heads);
  }
}

Contents tuple(const Object& whole) {
  std::map<std::int64_t, Value> heads;
  addHeads(whole, 0, heads);
  return elements(Form::Tuple, {.integer = heads.size()}, [heads](std::uint64_t i) {
    return std::next(heads.begin(), static_cast<std::ptrdiff_t>(i))->second;
  });
}

Contents optional(const Object& whole) {
  const Number isEngaged = (whole / "_M_payload" / "_M_engaged").number();
  return isEngaged.integer == 0 ? absent("nullopt", isEngaged.mark)
                                : inner(Form::Inner, whole.as(whole.argument(0)), isEngaged.mark);
}

/// An error shows as its value, with a word after it.
Contents expected(const Object& whole) {
  const Number hasValue = (whole / "_M_has_value").number();
  if (hasValue.integer != 0 && whole.argument(0).kind == TypeKind::Void)
    return inner(Form::Inner, (whole / "_M_void").value, hasValue.mark);
  Contents contents = inner(Form::Inner, whole.as(whole.argument(hasValue.integer != 0 ? 0 : 1)), hasValue.mark);
  if (hasValue.integer == 0) contents.word = kUnexpected;
  return contents;
}

Contents variant(const Object& whole) {
  const Number index = (whole / "_M_index").number();
  if (index.integer >= whole.value.type->typeArguments.size()) return absent("valueless", index.mark);
  return inner(Form::Inner, (whole / "_M_u").as(whole.argument(index.integer)), index.mark);
}

Contents uniquePointer(const Object& whole) {
  const Contents parts = tuple(whole / "_M_t" / "_M_t");
  if (parts.count == 0 || !parts.element(0).type->isPointer()) throw ExpressionError("its pointer is a class");
  return inner(Form::Owner, parts.element(0));
}

Contents sharedPointer(const Object& whole) { return inner(Form::Owner, (whole / "_M_ptr").value); }

Contents weakPointer(const Object& whole) {
  const Object counts = whole / "_M_refcount" / "_M_pi";
  if (counts.number().integer == 0) return inner(Form::Owner, (whole / "_M_ptr").value);
  const Number owners = (Object(whole.view, whole.view.dereference(counts.value)) / "_M_use_count").number();
  return owners.integer == 0 ? absent("expired", owners.mark)
                             : inner(Form::Owner, (whole / "_M_ptr").value, owners.mark);
}

Contents atomic(const Object& whole) {
  if (whole.argument(0).size != whole.value.type->size || hasContents(whole.argument(0)))
    throw ExpressionError("it holds more than its value");
  return inner(Form::Inner, whole.as(whole.argument(0)));
}

Contents referenceWrapper(const Object& whole) {
  return inner(Form::Inner, whole.view.dereference((whole / "_M_data").value));
}

Contents duration(const Object& whole) {
  static const std::map<std::pair<std::int64_t, std::int64_t>, std::string> kUnits{
      {{1, 1'000'000'000}, "ns"}, {{1, 1'000'000}, "us"}, {{1, 1000}, "ms"}, {{1, 1}, "s"},
      {{60, 1}, "min"},           {{3600, 1}, "h"},       {{86'400, 1}, "d"}};
  const auto ratio = whole.argument(1).valueArguments;
  if (ratio.size() != 2) throw ExpressionError("it has no period");
  const auto unit = kUnits.find({ratio[0], ratio[1]});
  return {.form = Form::Inner,
          .inner = (whole / "__r").value,
          .word = unit != kUnits.end() ? unit->second : fmt::format("[{}/{}]s", ratio[0], ratio[1])};
}

Contents timePoint(const Object& whole) {
  Contents contents = duration(whole / "__d");
  contents.word += " since the epoch";
  return contents;
}

Contents rowIterator(const Object& whole) { return inner(Form::Iterator, (whole / "_M_current").value); }

Contents nodeIterator(const Object& whole) {
  const std::string_view name = whole.value.type->templateName;
  const bool isHashed = name.find("_Node_") != std::string_view::npos;
  const Value element = payloadOf((whole / (isHashed ? "_M_cur" : "_M_node")).number(),
                                  isHashed                                        ? kWord
                                  : name.find("_List_") != std::string_view::npos ? 2 * kWord
                                                                                  : kTreeLinks,
                                  whole.argument(0));
  return inner(Form::Iterator,
               View::fromBits(whole.view.types().pointerTo(*element.type), *element.address, element.mark));
}

const std::map<std::string_view, Contents (*)(const Object&)> kPrinters{
    {"std::basic_string", string},
    {"std::basic_string_view", stringView},
    {"std::initializer_list", initializerList},
    {"std::vector", vector},
    {"std::array", array},
    {"std::span", span},
    {"std::deque", deque},
    {"std::list", list},
    {"std::forward_list", forwardList},
    {"std::map", tree},
    {"std::multimap", tree},
    {"std::set", tree},
    {"std::multiset", tree},
    {"std::unordered_map", hashTable},
    {"std::unordered_multimap", hashTable},
    {"std::unordered_set", hashTable},
    {"std::unordered_multiset", hashTable},
    {"std::stack", adaptor},
    {"std::queue", adaptor},
    {"std::priority_queue", adaptor},
    {"std::tuple", tuple},
    {"std::optional", optional},
    {"std::expected", expected},
    {"std::variant", variant},
    {"std::unique_ptr", uniquePointer},
    {"std::shared_ptr", sharedPointer},
    {"std::weak_ptr", weakPointer},
    {"std::atomic", atomic},
    {"std::reference_wrapper", referenceWrapper},
    {"std::chrono::duration", duration},
    {"std::chrono::time_point", timePoint},
    {"__gnu_cxx::__normal_iterator", rowIterator},
    {"std::_List_iterator", nodeIterator},
    {"std::_List_const_iterator", nodeIterator},
    {"std::_Rb_tree_iterator", nodeIterator},
    {"std::_Rb_tree_const_iterator", nodeIterator},
    {"std::__detail::_Node_iterator", nodeIterator},
    {"std::__detail::_Node_const_iterator", nodeIterator},
};

}  // namespace

bool hasContents(const Type& type) {
  if (type.templateName.empty()) return false;
  const bool needsLength = type.templateName == "std::array" || type.templateName == "std::span";
  return kPrinters.contains(type.templateName) && !(needsLength && type.valueArguments.empty());
}

std::optional<Contents> contentsOf(View& view, const Value& value) {
  if (!hasContents(*value.type)) return std::nullopt;
  try {
    return kPrinters.at(value.type->templateName)({view, value});
  } catch (const ExpressionError&) {
    return std::nullopt;
  }
}

}  // namespace reel::replay
