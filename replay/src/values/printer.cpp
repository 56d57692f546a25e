#include "values/printer.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "values/children.h"
#include "values/classes.h"
#include "values/contents.h"

// glibc declares these for gcc alone.
extern "C" int quadrupleToText(char* text, std::size_t size, const char* format, __float128 real) asm("strfromf128");
extern "C" __float128 quadrupleFromText(const char* text, char** end) asm("strtof128");

namespace reel::replay {
namespace {

/// A character of text takes less room than an element.
constexpr std::size_t kCharactersPerScalar = 5;
constexpr int kDeepestNesting = 32;

template <class Real>
std::string shortest(Real real) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), real).ptr};
}

std::string integerText(const Type& type, Wide integer) {
  return type.isSigned ? fmt::to_string(integer) : fmt::to_string(static_cast<UnsignedWide>(integer));
}

std::string characterText(Wide code) {
  const auto letter = static_cast<unsigned char>(code);
  if (letter == 0) return "'\\0'";
  return letter >= 0x80 ? fmt::format("'\\x{:02x}'", letter) : fmt::format("{:?}", static_cast<char>(letter));
}

class Printer {
 public:
  Printer(View& view, std::size_t most) : view_(view), left_(most) {}

  Shown run(const Value& value) {
    std::string text = print(value, 0);
    return {std::move(text), mostDerived(view_, value).type->name, worst_.certainty, momentOf(worst_)};
  }

 private:
  std::optional<Moment> momentOf(Mark mark) {
    const bool hasMoment = mark.certainty == Certainty::Stale || mark.certainty == Certainty::Freed ||
                           mark.certainty == Certainty::FreedOrReused;
    return hasMoment ? std::optional(view_.engine().index->momentAt(mark.tick)) : std::nullopt;
  }

  /// `text` is left out if the mark says that there is no value.
  std::string marked(const std::string& text, Mark mark) {
    if (mark.certainty == Certainty::Exact) return text;
    worst_ = worse(worst_, mark);
    std::string label(nameOf(mark.certainty));
    if (const auto moment = momentOf(mark))
      label += fmt::format("{} @{}", mark.certainty == Certainty::Stale ? ": last seen" : "", moment->step);
    if (mark.certainty == Certainty::FreedOrReused) label += ", perhaps reused";
    return fmt::format("{}<{}>", hasValue(mark.certainty) ? text + " " : "", label);
  }

  /// `unit` follows a number.
  std::string print(const Value& value, int depth, const std::string& unit = {}) {
    const Type& type = *value.type;
    if (!hasValue(value.mark.certainty)) return marked("", value.mark);
    if (type.isArray() && type.target->isText) return text(value, type.count != 0 ? type.count : UINT64_MAX);
    if (const auto contents = contentsOf(view_, value)) return held(*contents, depth);
    if (type.isArray() || type.isRecord()) return aggregate(mostDerived(view_, value), depth);
    if (type.kind == TypeKind::Opaque) return "{...}";
    left_ -= left_ != 0 ? 1 : 0;
    if (type.kind == TypeKind::Function) return functionAt(value.address.value_or(0));
    if (type.kind == TypeKind::Complex && type.target->kind != TypeKind::Complex) {
      const std::string real = print(View::partOf(value, *type.target, 0), depth);
      return fmt::format("{} + {}i", real, print(View::partOf(value, *type.target, 8 * type.target->size), depth));
    }
    const Number number = view_.numberOf(value);
    if (type.isPointer() && type.target->isText && number.integer != 0 && hasValue(number.mark.certainty)) {
      const Value start = view_.dereference(value);
      const Mark first = view_.bytesOf(start, 0, 1).front().mark;
      return hasValue(first.certainty) ? text(start, UINT64_MAX)
                                       : marked(scalar(type, number), number.mark) + " -> " + marked("", first);
    }
    const Value target =
        type.isPointer() && view_.types().completed(type.target).hasVtable ? view_.dereference(value) : value;
    const Type* dynamic = mostDerived(view_, target).type;
    return marked(scalar(type, number) + unit + (dynamic != target.type ? " (" + dynamic->name + ")" : ""),
                  number.mark);
  }

  std::string held(const Contents& contents, int depth) {
    using Form = Contents::Form;
    if (!hasValue(contents.mark.certainty)) return marked("", contents.mark);
    if (depth >= kDeepestNesting) return "...";
    switch (contents.form) {
      case Form::Absent: return marked(contents.word, contents.mark);
      case Form::Inner:
        return contents.word == kUnexpected ? print(contents.inner, depth + 1) + contents.word
                                            : print(contents.inner, depth + 1, contents.word);
      case Form::Iterator: return pointer(contents.inner);
      case Form::Owner: {
        const Value target = view_.dereference(contents.inner);
        const bool isShown = hasValue(target.mark.certainty) && target.type->size != 0 && left_ != 0;
        const std::string address = pointer(contents.inner);
        return isShown ? address + " -> " + print(target, depth + 1) : address;
      }
      case Form::Text:
        if (contents.inner.type->target->size != 1) return wideText(contents);
        return text(view_.dereference(contents.inner), contents.count, contents.mark, false);
      default: break;
    }
    const std::string parts = joined(contents.count, depth, [&](std::uint64_t i) {
      const Value element = contents.element(i);
      if (contents.form != Form::Map || !hasValue(element.mark.certainty))
        return print(asNumberIfByte(element), depth + 1);
      const std::vector<NamedValue> pair = membersOf(view_, element);
      const std::string key = pair.size() == 2 ? print(pair[0].value, depth + 1) : "";
      return pair.size() == 2 ? fmt::format("[{}] = {}", key, print(pair[1].value, depth + 1))
                              : print(element, depth + 1);
    });
    return marked(contents.form == Form::Sequence ? "[" + parts + "]" : "{" + parts + "}", contents.mark);
  }

  /// As an address, also if it leads to a char.
  std::string pointer(Value value) {
    if (value.type->isPointer() && value.type->target->isText)
      value.type = &view_.types().pointerTo(view_.types().basic(TypeKind::Void, 0));
    return print(value, kDeepestNesting);
  }

  /// A signed or unsigned char among many is a byte, and not text.
  Value asNumberIfByte(Value element) {
    if (element.type->kind == TypeKind::Character && !element.type->isText)
      element.type = &view_.types().basic(TypeKind::Integer, 1, element.type->isSigned);
    return element;
  }

  template <class Part>
  std::string joined(std::uint64_t count, int depth, Part part) {
    std::string parts;
    for (std::uint64_t i = 0; i < count; ++i) {
      parts += i == 0 ? "" : ", ";
      if (left_ == 0 || depth >= kDeepestNesting || parts.size() > kLongestText) return parts + "...";
      const std::size_t before = left_;
      parts += part(i);
      if (left_ == before) --left_;
    }
    return parts;
  }

  std::string wideText(const Contents& contents) {
    const std::uint64_t count =
        std::min<std::uint64_t>(contents.count, std::max<std::size_t>(left_, 1) * kCharactersPerScalar);
    std::string letters;
    Mark mark = contents.mark;
    for (std::uint64_t i = 0; i < count; ++i) {
      const Number code = view_.numberOf(contents.element(i));
      const std::string quoted = fmt::format("{:?}", std::string(1, static_cast<char>(code.integer)));
      letters += code.integer >= 0 && code.integer < 0x80
                     ? quoted.substr(1, quoted.size() - 2)
                     : fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(code.integer));
      mark = worse(mark, code.mark);
    }
    left_ -= std::min<std::size_t>(left_, count / kCharactersPerScalar + 1);
    return marked("\"" + letters + "\"", mark) + (count < contents.count ? "..." : "");
  }

  std::string functionAt(std::uint64_t address) {
    const std::string_view name = view_.engine().program->functionNameAt(address);
    return name.empty() ? fmt::format("{:#x}", address) : fmt::format("{:#x} ({})", address, name);
  }

  std::string scalar(const Type& type, const Number& number) {
    switch (type.kind) {
      case TypeKind::Bool:
        return number.integer == 0 ? "false" : number.integer == 1 ? "true" : integerText(type, number.integer);
      case TypeKind::Character:
        return fmt::format("{} {}", integerText(type, number.integer), characterText(number.integer));
      case TypeKind::Integer: return integerText(type, number.integer);
      case TypeKind::Enum: {
        const auto named =
            std::ranges::find(type.enumerators, static_cast<std::uint64_t>(number.integer), &format::Enumerator::value);
        return named != type.enumerators.end() ? named->name : integerText(type, number.integer);
      }
      case TypeKind::Pointer:
        if (number.integer == 0) return "nullptr";
        return type.target->kind == TypeKind::Function
                   ? functionAt(number.integer)
                   : fmt::format("{:#x}", static_cast<std::uint64_t>(number.integer));
      case TypeKind::ExtendedFloat: return shortest(number.real);
      case TypeKind::Float:
        return type.size == sizeof(double)  ? shortest(static_cast<double>(number.real))
               : type.size < sizeof(double) ? shortest(static_cast<float>(number.real))
                                            : quadruple(number.integer);
      default: return fmt::format("{:#x}", static_cast<UnsignedWide>(number.integer));
    }
  }

  static std::string quadruple(Wide bits) {
    __float128 real = 0;
    std::memcpy(&real, &bits, sizeof real);
    std::array<char, 64> text{};
    constexpr int kMostDigits = 36;
    for (int digits = 1; digits <= kMostDigits; ++digits) {
      quadrupleToText(text.data(), text.size(), fmt::format("%.{}g", digits).c_str(), real);
      if (quadrupleFromText(text.data(), nullptr) == real) break;
    }
    return text.data();
  }

  std::string text(const Value& start, std::uint64_t capacity, Mark mark = {}, bool endsAtNull = true) {
    constexpr std::uint64_t kPieceBytes = 32;
    const std::uint64_t most =
        std::min<std::uint64_t>(capacity, std::max<std::size_t>(left_, 1) * kCharactersPerScalar);
    std::string letters;
    const auto finish = [&](const std::string& tail) {
      left_ -= std::min(left_, letters.size() / kCharactersPerScalar + 1);
      return marked(fmt::format("{:?}", letters), mark) + tail;
    };
    while (letters.size() < most) {
      for (const Byte& byte : view_.bytesOf(start, letters.size(), std::min(kPieceBytes, most - letters.size()))) {
        if (!hasValue(byte.mark.certainty))
          return letters.empty() ? marked("", byte.mark) : finish("... " + marked("", byte.mark));
        mark = worse(mark, byte.mark);
        if (byte.value == 0 && endsAtNull) return finish("");
        letters += static_cast<char>(byte.value);
      }
    }
    return finish(most < capacity ? "..." : "");
  }

  std::string aggregate(const Value& value, int depth) {
    const Type& type = *value.type;
    const std::vector<NamedValue> members = membersOf(view_, value);
    const std::uint64_t count = type.isArray() ? type.count : members.size();
    if (type.isRecord() && type.size == 0 && count == 0) return "{...}";
    if (count == 0) return type.isArray() ? "[...]" : "{}";  // an array of unknown length
    // One look at the start is cheaper than one for each part, and tells an object that has no value at all.
    constexpr std::uint64_t kPrefetchBytes = 512;
    const std::vector<Byte> head =
        view_.bytesOf(value, 0, std::min({type.size, kPrefetchBytes, left_ * sizeof(void*)}));
    if (!head.empty() && !hasValue(head.front().mark.certainty) &&
        (head.size() == type.size || head.front().mark.certainty >= Certainty::OutOfScope) &&
        std::ranges::all_of(head,
                            [&](const Byte& byte) { return byte.mark.certainty == head.front().mark.certainty; })) {
      left_ -= left_ != 0 ? 1 : 0;
      return marked("", head.front().mark);
    }
    const std::string parts = joined(count, depth, [&](std::uint64_t i) {
      if (type.isArray()) return print(asNumberIfByte(childOf(view_, value, i).value), depth + 1);
      return (members[i].name.empty() ? "" : members[i].name + " = ") + print(members[i].value, depth + 1);
    });
    return type.isArray() ? "[" + parts + "]" : "{" + parts + "}";
  }

  static constexpr std::size_t kLongestText = std::size_t{1} << 24;

  View& view_;
  std::size_t left_;
  Mark worst_;
};

}  // namespace

Shown show(View& view, const Value& value, std::size_t most) { return Printer(view, most).run(value); }

}  // namespace reel::replay
