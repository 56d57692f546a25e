#include "values/printer.h"

#include <algorithm>
#include <charconv>
#include <cstring>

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
    return {std::move(text), value.type->name, worst_.certainty, momentOf(worst_)};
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

  std::string print(const Value& value, int depth) {
    const Type& type = *value.type;
    if (!hasValue(value.mark.certainty)) return marked("", value.mark);
    if (type.isArray() && type.target->isText) return text(value, type.count != 0 ? type.count : UINT64_MAX);
    if (type.isArray() || type.isRecord()) return aggregate(value, depth);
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
    return marked(scalar(type, number), number.mark);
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

  std::string text(const Value& start, std::uint64_t capacity) {
    constexpr std::uint64_t kPieceBytes = 32;
    const std::uint64_t most =
        std::min<std::uint64_t>(capacity, std::max<std::size_t>(left_, 1) * kCharactersPerScalar);
    std::string letters;
    Mark mark;
    const auto finish = [&](const std::string& tail) {
      left_ -= std::min(left_, letters.size() / kCharactersPerScalar + 1);
      return marked(fmt::format("{:?}", letters), mark) + tail;
    };
    while (letters.size() < most) {
      for (const Byte& byte : view_.bytesOf(start, letters.size(), std::min(kPieceBytes, most - letters.size()))) {
        if (!hasValue(byte.mark.certainty))
          return letters.empty() ? marked("", byte.mark) : finish("... " + marked("", byte.mark));
        mark = worse(mark, byte.mark);
        if (byte.value == 0) return finish("");
        letters += static_cast<char>(byte.value);
      }
    }
    return finish(most < capacity ? "..." : "");
  }

  std::string aggregate(const Value& value, int depth) {
    const Type& type = *value.type;
    const std::uint64_t count = type.isArray() ? type.count : type.members.size();
    if (type.isRecord() && type.size == 0 && count == 0) return "{...}";
    if (type.isArray() && count == 0) return "[...]";  // of unknown length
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
    std::string parts;
    for (std::uint64_t i = 0; i < count; ++i) {
      parts += i == 0 ? "" : ", ";
      if (left_ == 0 || depth == kDeepestNesting || parts.size() > kLongestText) {
        parts += "...";
        break;
      }
      NamedValue part = childOf(view_, value, i);
      if (type.isArray() && type.target->kind == TypeKind::Character) {  // signed or unsigned, so bytes and not text
        part.value.type = &view_.types().basic(TypeKind::Integer, 1, type.target->isSigned);
      }
      parts += (type.isArray() || part.name.empty() ? "" : part.name + " = ") + print(part.value, depth + 1);
    }
    return type.isArray() ? "[" + parts + "]" : "{" + parts + "}";
  }

  /// Parts that hold no scalar, such as empty structs, use up this limit.
  static constexpr std::size_t kLongestText = std::size_t{1} << 24;

  View& view_;
  std::size_t left_;
  Mark worst_;
};

}  // namespace

Shown show(View& view, const Value& value, std::size_t most) { return Printer(view, most).run(value); }

std::uint64_t childCountOf(View& view, const Value& value) {
  const Type& type = *value.type;
  if (!hasValue(value.mark.certainty)) return 0;
  if (!type.isPointer()) return type.isArray() ? type.count : type.members.size();
  const Value target = view.dereference(value);
  if (target.type->size == 0 || !hasValue(target.mark.certainty)) return 0;
  return target.type->isRecord() ? target.type->members.size() : 1;
}

NamedValue childOf(View& view, const Value& value, std::uint64_t index) {
  const Type& type = *value.type;
  if (type.isArray())
    return {fmt::format("[{}]", index), View::partOf(value, *type.target, 8 * index * type.target->size)};
  if (type.isRecord()) {
    const Type::Member& member = type.members[index];
    return {std::string(member.name), View::partOf(value, *member.type, member.bitOffset, member.bitWidth)};
  }
  const Value target = view.dereference(value);
  return target.type->isRecord() ? childOf(view, target, index) : NamedValue{"*", target};
}

}  // namespace reel::replay
